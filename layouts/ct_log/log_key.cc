#include "layouts/ct_log/log_key.h"

#include <openssl/decoder.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "proto/base64.h"

namespace blindfetch::ct_log {
namespace {

using PublicKey = std::shared_ptr<EVP_PKEY>;

// The numbers that c2sp.org/signed-note gives to the types of signature.
constexpr uint8_t kEd25519Type = 1;
constexpr uint8_t kTreeHeadType = 5;

[[noreturn]] void refuse_key() {
  fail(ErrorKind::kInput,
       "--log-key is not a public key as PEM, DER or base64, or a verifier key as NAME+ID+BASE64");
}

bool is_of_type(const PublicKey& key, const char* algorithm) {
  return EVP_PKEY_is_a(key.get(), algorithm) == 1;
}

// Returns no key unless the bytes are one as PEM or DER.
PublicKey decode_public_key(ByteView encoded) {
  EVP_PKEY* decoded = nullptr;
  const std::unique_ptr<OSSL_DECODER_CTX, void (*)(OSSL_DECODER_CTX*)> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&decoded, nullptr, nullptr, nullptr, EVP_PKEY_PUBLIC_KEY,
                                    nullptr, nullptr),
      OSSL_DECODER_CTX_free);
  const uint8_t* data = encoded.data();
  size_t size = encoded.size();
  if (!decoder || OSSL_DECODER_from_data(decoder.get(), &data, &size) != 1) return nullptr;
  PublicKey key(decoded, EVP_PKEY_free);
  if (!is_of_type(key, "EC") && !is_of_type(key, "RSA") && !is_of_type(key, "ED25519")) {
    fail(ErrorKind::kInput, "--log-key is not an ECDSA, RSA or Ed25519 key");
  }
  return key;
}

// RFC 6962's LogID, which is the hash of the key's SubjectPublicKeyInfo.
Digest log_id(const PublicKey& key) {
  const int size = i2d_PUBKEY(key.get(), nullptr);
  if (size <= 0) refuse_key();
  Bytes der(static_cast<size_t>(size));
  uint8_t* next = der.data();
  i2d_PUBKEY(key.get(), &next);
  return sha256({der});
}

Digest ed25519_bytes(const PublicKey& key) {
  Digest bytes{};
  size_t size = bytes.size();
  if (EVP_PKEY_get_raw_public_key(key.get(), bytes.data(), &size) != 1) refuse_key();
  return bytes;
}

bool is_signature_of(const PublicKey& key, const EVP_MD* hash, ByteView message,
                     ByteView signature) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  return context && EVP_DigestVerifyInit(context.get(), nullptr, hash, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(),
                          message.size()) == 1;
}

void append_big_endian(Bytes& to, uint64_t value) {
  for (uint32_t shift = 64; shift > 0;) to.push_back(static_cast<uint8_t>(value >> (shift -= 8)));
}

}  // namespace

LogKey::LogKey(std::string_view text) {
  std::string squeezed(text);
  std::erase_if(squeezed, [](unsigned char c) { return std::isspace(c) != 0; });
  key_ = decode_public_key(from_base64(squeezed).value_or(Bytes(text.begin(), text.end())));
  if (!key_) read_verifier_key(trim_ascii(text));
}

void LogKey::read_verifier_key(std::string_view text) {
  constexpr size_t kIdDigits = 2 * sizeof(KeyId);
  const std::string_view name = text.substr(0, text.find('+'));
  if (text.find('+', name.size() + 1) != name.size() + 1 + kIdDigits) refuse_key();
  const std::string_view digits = text.substr(name.size() + 1, kIdDigits);
  const std::optional<Bytes> typed = from_base64(text.substr(name.size() + kIdDigits + 2));
  if (name.empty() || !from_hex(digits) || !typed || typed->size() < 2) refuse_key();
  const uint8_t type = typed->front();
  const ByteView bytes = ByteView(*typed).subspan(1);
  if (type == kEd25519Type) {
    key_.reset(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes.data(), bytes.size()),
               EVP_PKEY_free);
  } else if (type == kTreeHeadType) {
    key_ = decode_public_key(bytes);
  } else {
    fail(ErrorKind::kInput, "--log-key is a verifier key of type ", int{type},
         "; give the log's own key, of type 1 (Ed25519) or 5 (RFC 6962)");
  }
  if (!key_) refuse_key();
  if (ascii_lower(digits) != to_hex(id(name))) {
    fail(ErrorKind::kInput, "--log-key has the ID ", quote(digits),
         ", which is not that of its name and key; copy it again");
  }
  name_ = name;
}

KeyId LogKey::id(std::string_view name) const {
  const std::array<uint8_t, 2> between{'\n', signs_text() ? kEd25519Type : kTreeHeadType};
  const Digest hash =
      sha256({bytes_of(name), between, signs_text() ? ed25519_bytes(key_) : log_id(key_)});
  return {hash[0], hash[1], hash[2], hash[3]};
}

bool LogKey::signs_text() const { return is_of_type(key_, "ED25519"); }

// A DigitallySigned is the hash's number, the algorithm's, and the signature after its length.
bool LogKey::verifies_head(uint64_t timestamp, uint64_t size, const Digest& root,
                           ByteView signature) const {
  constexpr uint8_t kSha256 = 4;
  constexpr uint8_t kRsa = 1;
  constexpr uint8_t kEcdsa = 3;
  if (signature.size() < 4 || signature[0] != kSha256 ||
      (signature[1] != kRsa && signature[1] != kEcdsa) ||
      !is_of_type(key_, signature[1] == kRsa ? "RSA" : "EC") ||
      (size_t{signature[2]} * 256) + signature[3] != signature.size() - 4) {
    return false;
  }
  Bytes message{0, 1};  // version 1, and a tree hash
  append_big_endian(message, timestamp);
  append_big_endian(message, size);
  append(message, root);
  return is_signature_of(key_, EVP_sha256(), message, signature.subspan(4));
}

bool LogKey::verifies_text(std::string_view text, ByteView signature) const {
  return signs_text() && is_signature_of(key_, nullptr, bytes_of(text), signature);
}

}  // namespace blindfetch::ct_log
