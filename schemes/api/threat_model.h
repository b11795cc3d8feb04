// Whom a client trusts. It alone chooses this, and no server is told.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace blindfetch {

inline constexpr size_t kMaxParties = 64;

// How many parties a client asks, and how many of them may collude. A party is a server with its
// own operator. The default is one server, from which only encryption hides the key.
struct ThreatModel {
  // Returns the model for this many parties. By default the threshold is the highest possible,
  // which is `parties - ramp`. Throws kInput unless there are 1 to kMaxParties parties and `needed`
  // is no more than that, if the threshold or the ramp is zero, or if either is set for one party.
  static ThreatModel among(size_t parties, std::optional<size_t> threshold = {}, size_t ramp = 1);

  // Returns the fewest replies that could be decoded.
  size_t needed() const { return threshold + ramp; }

  size_t parties = 1;
  size_t threshold = 0;  // this many parties together learn nothing
  size_t ramp = 1;       // the rows that one query fetches

  // For `hybrid`: the fewest bytes of the database among which a key must stay hidden if more
  // parties than the threshold collude. The default depends on the size of a look-up.
  std::optional<uint64_t> least_cover_bytes;
  // The least security level to accept, in bits. Only tests and benchmarks lower it.
  uint32_t least_security = 128;
  // The number that each server says it has, from 1, or zero if it gives none. If this is empty,
  // the servers are numbered in the order in which they are named.
  std::vector<uint32_t> numbers;
};

}  // namespace blindfetch
