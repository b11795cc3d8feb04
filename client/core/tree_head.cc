#include "client/core/tree_head.h"

#include <openssl/decoder.h>
#include <openssl/evp.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "proto/base64.h"

namespace blindfetch {
namespace {

using Key = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;

Key read_key(std::string_view text) {
  std::string squeezed(text);
  std::erase_if(squeezed, [](unsigned char c) { return std::isspace(c) != 0; });
  const Bytes encoded = from_base64(squeezed).value_or(Bytes(text.begin(), text.end()));
  EVP_PKEY* key = nullptr;
  const std::unique_ptr<OSSL_DECODER_CTX, void (*)(OSSL_DECODER_CTX*)> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&key, nullptr, nullptr, nullptr, EVP_PKEY_PUBLIC_KEY, nullptr,
                                    nullptr),
      OSSL_DECODER_CTX_free);
  const uint8_t* data = encoded.data();
  size_t size = encoded.size();
  if (!decoder || OSSL_DECODER_from_data(decoder.get(), &data, &size) != 1) {
    fail(ErrorKind::kInput, "--log-key is not a public key as PEM, DER or base64");
  }
  return {key, EVP_PKEY_free};
}

void append_big_endian(Bytes& to, uint64_t value) {
  for (uint32_t shift = 64; shift > 0;) to.push_back(static_cast<uint8_t>(value >> (shift -= 8)));
}

// TLS's DigitallySigned: the hash's number, the algorithm's, and the signature after its length.
bool is_signed(ByteView message, ByteView signature, const Key& key) {
  constexpr uint8_t kSha256 = 4;
  constexpr uint8_t kRsa = 1;
  constexpr uint8_t kEcdsa = 3;
  if (signature.size() < 4 || signature[0] != kSha256 ||
      (signature[1] != kRsa && signature[1] != kEcdsa) ||
      EVP_PKEY_is_a(key.get(), signature[1] == kRsa ? "RSA" : "EC") != 1 ||
      (size_t{signature[2]} * 256) + signature[3] != signature.size() - 4) {
    return false;
  }
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  return context &&
         EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), signature.data() + 4, signature.size() - 4, message.data(),
                          message.size()) == 1;
}

[[noreturn]] void refuse_member(const char* name) {
  fail(ErrorKind::kInput, "--sth has no valid \"", name, "\"; give the JSON of the log's get-sth");
}

uint64_t number_member(const nlohmann::json& head, const char* name) {
  if (!head.contains(name) || !head[name].is_number_unsigned()) refuse_member(name);
  return head[name].get<uint64_t>();
}

template <class Parse>
auto text_member(const nlohmann::json& head, const char* name, Parse parse) {
  if (!head.contains(name) || !head[name].is_string()) refuse_member(name);
  const auto value = parse(head[name].get<std::string>());
  if (!value) refuse_member(name);
  return *value;
}

}  // namespace

TreeHead TreeHead::given(std::string_view root, std::string_view size) {
  const std::optional<Digest> hash = merkle::parse_hash(root);
  if (!hash) fail(ErrorKind::kInput, "--root ", quote(root), " is not 32 bytes in hex or base64");
  const std::optional<uint64_t> leaves = from_decimal(size);
  if (!leaves) fail(ErrorKind::kInput, "--tree-size ", quote(size), " is not a whole number");
  return {*leaves, *hash};
}

TreeHead TreeHead::signed_by(std::string_view json, std::string_view key) {
  const auto members = nlohmann::json::parse(json, nullptr, false);
  const TreeHead head{number_member(members, "tree_size"),
                      text_member(members, "sha256_root_hash", merkle::parse_hash)};
  Bytes message{0, 1};  // version 1, and a tree hash
  append_big_endian(message, number_member(members, "timestamp"));
  append_big_endian(message, head.size);
  append(message, head.root);
  if (!is_signed(message, text_member(members, "tree_head_signature", from_base64),
                 read_key(key))) {
    fail(ErrorKind::kVerification, "the tree head in --sth is not signed by --log-key");
  }
  return head;
}

}  // namespace blindfetch
