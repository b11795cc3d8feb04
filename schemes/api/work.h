// What look-ups take, in units whose speed any machine can measure of itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace blindfetch {

enum class Unit : uint8_t {
  // A byte of a matrix that is past the caches, for one query.
  kWordScan,
  kFieldScan,
  kXorScan,
  kRingScan,
  // A word on the device.
  kTransform,
  kMultiply,
  kUniform,
  kPack,  // or unpacked, switched to another modulus, or moved
  kCall,  // of the device, whatever its size
  // On the host.
  kError,       // a sample
  kTable,       // a coefficient of a ring's tables, for one prime
  kBigProduct,  // of two Paillier ciphertexts, on all of the machine's threads
  kCopy,        // a byte of a message
  kFileRead,    // a byte, from the system's cache, and checked
  kDiskRead,
};

inline constexpr size_t kUnits = static_cast<size_t>(Unit::kDiskRead) + 1;

class Work {
 public:
  Work() = default;
  template <class Count>
  Work(Unit unit, Count count) {
    (*this)[unit] = static_cast<double>(count);
  }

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

// The scans that this many queries are worth when they share a pass.
inline double shared_scans(uint64_t queries) { return (static_cast<double>(queries) + 1) / 2; }

// Of one stream with each party. The server's figures are one party's.
struct Estimate {
  Work ask;
  Work answer;
  Work decode;
  Work import;            // what a dynamic server adds to `answer`
  uint64_t bytes_up = 0;  // without their frames
  uint64_t bytes_down = 0;
  uint64_t resident_bytes = 0;  // which every pass scans
  uint64_t working_bytes = 0;   // for one query
};

}  // namespace blindfetch
