// Randomness that both sides derive from public values. It is never a source of secrets.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/ring.h"
#include "proto/sha256.h"

struct evp_cipher_ctx_st;

namespace blindfetch {

// A deterministic generator: the key stream of AES-256-CTR from a zero counter, keyed with
// SHA-256(seed, label). Its functions throw a kUnavailable Error if OpenSSL fails.
class PublicRandom {
 public:
  // Starts the stream of this seed and label. Different labels give independent streams.
  PublicRandom(const Digest& seed, std::string_view label);

  // Fills `poly` with a uniform polynomial of the ring, prime by prime. Each residue is the next
  // 32-bit word of the stream that, cut to the prime's bit length, is below the prime.
  void uniform(const Ring& ring, uint32_t* poly);

 private:
  void refill();

  std::shared_ptr<evp_cipher_ctx_st> cipher_;
  std::array<uint32_t, 1024> words_{};
  size_t used_ = words_.size();
};

}  // namespace blindfetch
