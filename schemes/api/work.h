// The work that look-ups take, in units whose speed any machine can measure for itself. A scheme
// counts the units, and a Calibration turns them into seconds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace blindfetch {

// The kinds of work that are counted.
enum class Unit : uint8_t {
  // One byte of a matrix too large for the caches, in one query's Device::word_product,
  // field_product, xor_product or ring_product.
  kWordScan,
  kFieldScan,
  kXorScan,
  kRingScan,
  kWordBatch,  // one such byte in the word product, for each further query of a batch
  // One 32-bit word of a polynomial on the device, in an NTT, a pointwise product, or the expansion
  // of a seed.
  kTransform,
  kMultiply,
  kUniform,
  kPack,  // one word packed, unpacked, switched to another modulus, or moved
  kCall,  // one call to the device, whatever its size
  // The rest are done on the host.
  kError,       // one sample of an RLWE error
  kTable,       // one coefficient of a ring's tables, for one prime
  kBigProduct,  // one product of two Paillier ciphertexts, with all the threads at work
  kCopy,        // one byte of a message, copied to or from its frames
  kFileRead,    // one byte read from the system's file cache, and checked
  kDiskRead,    // one byte read from the disk itself
};

inline constexpr size_t kUnits = static_cast<size_t>(Unit::kDiskRead) + 1;

// A count for each Unit. Counts may be fractional, and add and scale as a vector does.
class Work {
 public:
  // Makes no work, or `count` of one unit.
  Work() = default;
  template <class Count>
  Work(Unit unit, Count count) {
    (*this)[unit] = static_cast<double>(count);
  }

  // These return the count of one unit.
  double& operator[](Unit unit) { return counts_.at(static_cast<size_t>(unit)); }
  double operator[](Unit unit) const { return counts_.at(static_cast<size_t>(unit)); }

  Work& operator+=(const Work& other) {
    for (size_t i = 0; i < kUnits; ++i) counts_.at(i) += other.counts_.at(i);
    return *this;
  }
  friend Work operator+(Work sum, const Work& other) { return sum += other; }

  template <class Count>
  friend Work operator*(Work work, Count times) {
    for (double& count : work.counts_) count *= static_cast<double>(times);
    return work;
  }

 private:
  std::array<double, kUnits> counts_{};
};

// Returns the cost of one scan for this many queries, in scans for one query. Where no unit
// measures it, each query after the first is taken to add a half.
inline double shared_scans(uint64_t queries) { return (static_cast<double>(queries) + 1) / 2; }

// What one batch of look-ups takes, in one stream with each party. The client's work and the
// traffic are totals over the parties, and the server's figures are those of one party.
struct Estimate {
  Work ask;               // the client's, to make keys and queries
  Work answer;            // the server's
  Work decode;            // the client's, to read the replies
  Work import;            // what a dynamic server adds to `answer`
  uint64_t bytes_up = 0;  // both are without the overhead of frames
  uint64_t bytes_down = 0;
  uint64_t resident_bytes = 0;  // the prepared database, which scans read
  uint64_t working_bytes = 0;   // the server's memory for one query
};

}  // namespace blindfetch
