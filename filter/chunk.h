// The stream filter's unit of work. Keys are hashed into buckets, and the client's selector has a
// ciphertext for each bucket: of 1 if it is wanted, and otherwise of 0. The output is a series of
// buffers, each an array of ciphertexts called cells. Each bucket's records form a stream, which is
// cut into chunks of one plaintext. A chunk, times its bucket's ciphertext, is added to four cells,
// so the cells decrypt to sums of the wanted chunks alone. docs/using/filter.md describes the
// whole.
#pragma once

#include <array>
#include <string_view>

#include "base/bytes.h"
#include "base/sizes.h"
#include "crypto/rlwe/params.h"

namespace blindfetch::filter {

inline constexpr rlwe::RlweParams kRlweParams{2048, {67104769, 67084289}};
inline constexpr uint32_t kPlainBits = 16;
inline constexpr rlwe::Precision kPrecision{25, 18};

// A cell's load is the sum over buckets of the square of the chunks that each has added. Up to
// this, a buffer of the worst contents fails to decrypt less than once in 2^40: at 9.9 deviations,
// the selectors' errors and the mask's rounding take 0.71 of the room, and the body's rounding
// 0.25.
inline constexpr uint32_t kMostLoad = 1U << 17U;

inline constexpr uint32_t kMaxBuckets = 16384;
inline constexpr uint32_t kDefaultMaxKeys = 16;
inline constexpr uint64_t kMaxCapacity = 64 * kMiB;
// The number of cells that each chunk is added to.
inline constexpr size_t kCopies = 4;

// Returns the bucket of a key in normal form, under a selector's seed and number of buckets.
uint32_t bucket_of(std::string_view key, uint64_t seed, size_t buckets);

// A piece of one bucket's stream. Its bytes in memory are exactly one plaintext.
struct Chunk {
  static constexpr size_t kRoom = (kRlweParams.degree * kPlainBits / 8) - 24;

  // The last byte is left free, for the filter to choose other cells with.
  static constexpr size_t kMostUsed = kRoom - 1;

  // Returns the hash of all the members after `check`, which is the value that `check` should have.
  uint64_t checksum(uint64_t seed) const;
  // Returns the cell for one of the kCopies copies, in a buffer of `cells` cells. Each copy lies in
  // its own quarter of them, at a place that depends on `check`.
  size_t cell(size_t copy, size_t cells) const;

  uint64_t check = 0;
  uint64_t offset = 0;  // in its bucket's stream
  uint32_t bucket = 0;
  uint16_t used = 0;       // how many of `bytes` hold the stream
  uint16_t first = kRoom;  // where its first record starts, if one does
  std::array<uint8_t, kRoom> bytes{};
};
static_assert(sizeof(Chunk) == kRlweParams.degree * kPlainBits / 8);

// In a stream, a record is its number in 8 bytes, its size in 4, and itself.
inline constexpr size_t kRecordHeaderBytes = 12;

// Returns how many chunks a buffer gives back if its capacity is that many bytes of matches. It
// leaves room for some that are partly filled.
size_t chunks_for(uint64_t capacity);
// Returns how many cells a buffer of that capacity needs for its chunks to be recovered.
size_t cells_for(uint64_t capacity);

}  // namespace blindfetch::filter
