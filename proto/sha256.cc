#include "proto/sha256.h"

#include <openssl/evp.h>

#include "base/error.h"

namespace blindfetch {
namespace {

void check(int result) {
  if (result != 1) fail(ErrorKind::kUnavailable, "OpenSSL cannot compute SHA-256");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Fetched once: looking the algorithm up costs more than hashing a key.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  check(context_ ? EVP_DigestInit_ex2(context_.get(), kAlgorithm, nullptr) : 0);
}

void Sha256::add(ByteView bytes) {
  check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

Digest Sha256::finish() {
  Digest digest{};
  check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  check(EVP_DigestInit_ex2(context_.get(), nullptr, nullptr));
  return digest;
}

Digest sha256(std::initializer_list<ByteView> parts) {
  static thread_local Sha256 hash;
  for (const ByteView part : parts) hash.add(part);
  return hash.finish();
}

}  // namespace blindfetch
