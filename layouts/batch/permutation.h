// The keyed permutation that places slots in one third of a batch code's buckets.
// docs/how-it-works/protocol.md specifies it.
#pragma once

#include <memory>
#include <span>

#include "proto/sha256.h"

struct evp_cipher_ctx_st;

namespace blindfetch::batch {

// A bucket's number, and the number of a slot within that bucket.
struct Place {
  bool operator==(const Place&) const = default;

  uint64_t bucket;
  uint64_t position;
};

// A permutation of the places in `buckets` buckets of `positions` slots each: an alternating
// Feistel network whose round function is AES-256. No branch or address of its own depends on a
// place. It is safe to use from several threads, and throws kUnavailable if OpenSSL fails.
class Permutation {
 public:
  // Both counts must be from 1 to 2^56.
  Permutation(const Digest& key, uint64_t buckets, uint64_t positions);

  // These replace each place with its image, and with its preimage. One call for many places is
  // several times faster than a call for each.
  void apply(std::span<Place> places) const { run(places, false); }
  void invert(std::span<Place> places) const { run(places, true); }

 private:
  void run(std::span<Place> places, bool backwards) const;

  std::shared_ptr<const evp_cipher_ctx_st> cipher_;
  uint64_t buckets_;
  uint64_t positions_;
};

}  // namespace blindfetch::batch
