#include "crypto/public_random.h"

#include <openssl/evp.h>

#include "base/error.h"

namespace blindfetch {
namespace {

void check(int result) {
  if (result != 1) fail(ErrorKind::kUnavailable, "OpenSSL cannot run AES-CTR");
}

}  // namespace

PublicRandom::PublicRandom(const Digest& seed, std::string_view label)
    : cipher_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const Digest key = sha256({seed, bytes_of(label)});
  const std::array<uint8_t, 16> counter{};
  check(cipher_ ? EVP_EncryptInit_ex(cipher_.get(), EVP_aes_256_ctr(), nullptr, key.data(),
                                     counter.data())
                : 0);
}

void PublicRandom::uniform(const Ring& ring, uint32_t* poly) {
  for (const Prime& prime : ring.primes()) {
    const uint32_t bound = prime.value;
    const uint32_t mask = std::bit_ceil(bound) - 1;
    for (const uint32_t* end = poly + ring.degree(); poly < end;) {
      if (used_ == words_.size()) refill();
      *poly = words_[used_++] & mask;
      poly += *poly < bound ? 1 : 0;
    }
  }
}

void PublicRandom::refill() {
  words_.fill(0);
  const ByteSpan bytes = writable_bytes_of(words_);
  int written = 0;
  check(EVP_EncryptUpdate(cipher_.get(), bytes.data(), &written, bytes.data(),
                          static_cast<int>(bytes.size())));
  used_ = 0;
}

}  // namespace blindfetch
