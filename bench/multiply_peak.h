// The upper bound for batches: how fast a device multiplies bytes when it does nothing else.
#pragma once

#include "base/thread_pool.h"
#include "kernels/cases.h"

namespace blindfetch::bench {

// Measures a device's peak. On x86 that is the multiplying instruction alone, in registers.
// Elsewhere it is the word product at the shape that suits it best, which on a GPU is cuBLASLt's
// rate.
class MultiplyPeak {
 public:
  // The device must outlive it. `threads` is how many run the instruction on x86.
  MultiplyPeak(Device& device, size_t threads);

  // Runs for about `seconds`, and returns the rate. A product of a word and a byte counts as four.
  double byte_products_per_second(double seconds);

 private:
  void run();

  Device& device_;
  ThreadPool threads_;
  void (*loop_)() = nullptr;
  Trial trial_;
  double products_ = 0;  // in one `run`
};

}  // namespace blindfetch::bench
