#include "crypto/pem_keys.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr std::string_view kMakePrivate =
    "; make one with `openssl genpkey -algorithm ed25519 -out KEY.pem`";
constexpr std::string_view kMakePublic =
    "; the publisher makes one with `openssl pkey -in KEY.pem -pubout`";

struct PemBlock {
  std::string label;
  Secret<uint8_t> der;
};

// Returns every block of a text, which has at least one.
std::vector<PemBlock> read_pem(std::string_view text, const std::string& name,
                               std::string_view advice) {
  if (text.size() > kMostPemBytes) fail(ErrorKind::kInput, name, " is too long for a key");
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())), BIO_free);
  std::vector<PemBlock> blocks;
  char* label = nullptr;
  char* headers = nullptr;
  uint8_t* der = nullptr;
  long size = 0;
  while (PEM_read_bio(input.get(), &label, &headers, &der, &size) == 1) {
    blocks.push_back({label, {der, der + size}});
    OPENSSL_free(label);
    OPENSSL_free(headers);
    OPENSSL_clear_free(der, static_cast<size_t>(size));
  }
  const bool is_at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!is_at_end) fail(ErrorKind::kInput, name, " is cut short or damaged");
  if (blocks.empty()) {
    fail(ErrorKind::kInput, name, " has no key in PEM, which starts with -----BEGIN", advice);
  }
  return blocks;
}

// Fills `raw` with the key in a block, by the two calls of OpenSSL's that suit its kind.
template <class Decode, class Extract>
void take_ed25519(const PemBlock& block, Decode decode, Extract extract, ByteSpan raw,
                  const std::string& name, std::string_view advice) {
  const uint8_t* der = block.der.data();
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      decode(nullptr, &der, std::ssize(block.der)), EVP_PKEY_free);
  ERR_clear_error();
  if (!key) fail(ErrorKind::kInput, name, " is cut short or damaged");
  size_t size = raw.size();
  if (EVP_PKEY_is_a(key.get(), "ED25519") != 1 || extract(key.get(), raw.data(), &size) != 1) {
    fail(ErrorKind::kInput, name, " has a key that is not Ed25519", advice);
  }
}

}  // namespace

ed25519::SigningKey parse_signing_key(std::string_view text, const std::string& name) {
  std::vector<PemBlock> blocks = read_pem(text, name, kMakePrivate);
  const std::string first = blocks[0].label;
  if (first == "ENCRYPTED PRIVATE KEY") {
    fail(ErrorKind::kInput, name,
         " has a password; give the key without it, as in --sign <(openssl pkey -in KEY.pem)");
  }
  std::erase_if(blocks, [](const PemBlock& block) { return block.label != "PRIVATE KEY"; });
  if (blocks.empty()) {
    fail(ErrorKind::kInput, name, " holds ", quote(first), ", and not an Ed25519 \"PRIVATE KEY\"",
         kMakePrivate);
  }
  if (blocks.size() > 1) fail(ErrorKind::kInput, name, " has several private keys; keep one in it");
  Secret<uint8_t> seed(ed25519::kSeedBytes);
  take_ed25519(blocks[0], d2i_AutoPrivateKey, EVP_PKEY_get_raw_private_key, seed, name,
               kMakePrivate);
  return ed25519::SigningKey(seed);
}

std::vector<ed25519::PublicKey> parse_public_keys(std::string_view text, const std::string& name) {
  std::vector<ed25519::PublicKey> keys;
  for (const PemBlock& block : read_pem(text, name, kMakePublic)) {
    if (block.label != "PUBLIC KEY") {
      fail(ErrorKind::kInput, name, " holds ", quote(block.label), ", and not a \"PUBLIC KEY\"",
           kMakePublic);
    }
    take_ed25519(block, d2i_PUBKEY, EVP_PKEY_get_raw_public_key, keys.emplace_back(), name,
                 kMakePublic);
  }
  return keys;
}

}  // namespace blindfetch
