// SHA-256, which names versions, checks slots, places keys and derives public seeds.
#pragma once

#include <array>
#include <initializer_list>
#include <memory>

#include "base/bytes.h"

struct evp_md_ctx_st;

namespace blindfetch {

using Digest = std::array<uint8_t, 32>;

// Hashes a message that comes in parts. Copies share one state. Every function throws a
// kUnavailable Error if OpenSSL fails.
class Sha256 {
 public:
  Sha256();

  // Appends bytes to the message.
  void add(ByteView bytes);

  // Returns the message's digest, and starts a new, empty message.
  Digest finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

// Returns the digest of the parts, one after another.
Digest sha256(std::initializer_list<ByteView> parts);

}  // namespace blindfetch
