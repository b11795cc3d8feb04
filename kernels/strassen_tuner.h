// Choosing how deep Strassen's algorithm goes, by timing it on the device and the data at hand.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "kernels/strassen.h"

namespace blindfetch {

// Returns memory on the device, or null if there is none to spare.
using OptionalAllocator = std::function<OptionalMemory(size_t bytes)>;

// Runs a StrassenProduct by the method that has been fastest for each shape of matrix, and each
// size of batch within a factor of two. The methods are the depths, and depth 1 with prepared sums.
class StrassenTuner {
 public:
  // Returns how long the device takes for some work that it queues.
  using Timer = std::function<double(const std::function<void()>& work)>;

  // `prime` is that of StrassenProduct. With no `timer`, it waits for the device and reads a clock.
  StrassenTuner(Device& device, uint32_t prime, OptionalAllocator allocate, Timer timer = nullptr);

  const StrassenProduct& product() const { return product_; }

  // Computes sums += factors * matrix, as StrassenProduct::add does. The first calls time each
  // method in turn. The caller keeps a `prepared` for each matrix, which starts as null, and gets
  // the matrix's sums only once they have proved to be the fastest method.
  void add(const ByteMatrix& matrix, OptionalMemory& prepared, size_t batch,
           Rows<const uint8_t> factors, Rows<uint8_t> sums);

 private:
  // One method's least time for a query.
  struct Timing {
    void add(double seconds);
    bool is_done() const;
    bool beats(const Timing& other) const;

    size_t tries = 0;
    double least_seconds = 0;
  };

  struct Timings {
    std::array<Timing, StrassenProduct::kMaxDepth + 1> by_depth;
    Timing with_prepared;
  };

  Allocation prepared_sums(const ByteMatrix& matrix, OptionalMemory& prepared);

  StrassenProduct product_;
  OptionalAllocator allocate_;
  Timer timer_;
  std::map<std::array<size_t, 3>, Timings> timings_;
};

}  // namespace blindfetch
