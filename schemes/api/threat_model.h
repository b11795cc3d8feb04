// Whom a client trusts. It alone chooses this, and no server is told.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace blindfetch {

inline constexpr size_t kMaxParties = 64;
struct ThreatModel {
  // By default the threshold is the highest that the ramp leaves: all the parties but one. Refuses
  // what that many parties cannot give.
  static ThreatModel among(size_t parties, std::optional<size_t> threshold = {}, size_t ramp = 1);

  // The fewest replies that could decode.
  size_t needed() const { return threshold + ramp; }

  size_t parties = 1;
  size_t threshold = 0;  // this many parties together learn nothing
  size_t ramp = 1;       // the rows that one query fetches

  // For `hybrid`: how much of the database still hides a key from more parties than the threshold.
  // By default, that goes by the size of a look-up.
  std::optional<uint64_t> least_cover_bytes;
  // Only tests and benchmarks lower this.
  uint32_t least_security = 128;
  // Which party each server says it is, from 1, or zero. If empty, they are named in order.
  std::vector<uint32_t> numbers;
};

}  // namespace blindfetch
