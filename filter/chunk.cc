#include "filter/chunk.h"

#include <xxhash.h>

#include "layouts/layout.h"

namespace blindfetch::filter {

uint32_t bucket_of(std::string_view key, uint64_t seed, size_t buckets) {
  return static_cast<uint32_t>(
      home_slot(XXH3_64bits_withSeed(key.data(), key.size(), seed), buckets));
}

uint64_t Chunk::checksum(uint64_t seed) const {
  const ByteView rest = bytes_of(std::span(this, 1)).subspan(sizeof check);
  return XXH3_64bits_withSeed(rest.data(), rest.size(), seed);
}

size_t Chunk::cell(size_t copy, size_t cells) const {
  const size_t quarter = cells / kCopies;
  return (copy * quarter) + home_slot(XXH3_64bits_withSeed(&check, sizeof check, copy), quarter);
}

size_t chunks_for(uint64_t capacity) { return divide_up(capacity, Chunk::kRoom) + 16; }

// Peeling needs 1.3 cells a chunk in the limit.
size_t cells_for(uint64_t capacity) {
  return round_up((divide_up(capacity, Chunk::kRoom) * 3 / 2) + 64, kCopies);
}

}  // namespace blindfetch::filter
