// What the sliced field products share, written once for any width of vector.
#pragma once

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {
// Each file that includes this has its own -m flags, and so needs its own copy.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// Plane b holds bit b of many bytes. Calls take(k, their parities under the mask of bit product k).
template <class Vector, class Take>
void for_each_slice(const Vector (&planes)[8], Take take) {
#pragma GCC unroll 24
  for (size_t k = 0; k < kBitProductCount; ++k) {
    Vector parities = {};
#pragma GCC unroll 8
    for (size_t bit = 0; bit < 8; ++bit) {
      if ((kBitProducts[k].mask >> bit) % 2 != 0) parities ^= planes[bit];
    }
    take(k, parities);
  }
}

// Sets the eight planes of the results, given sums(k) for each bit product k.
template <class Vector, class Sums>
void weigh_slices(Vector (&planes)[8], Sums sums) {
#pragma GCC unroll 8
  for (Vector& plane : planes) plane = Vector{};
#pragma GCC unroll 24
  for (size_t k = 0; k < kBitProductCount; ++k) {
    const Vector sum = sums(k);
#pragma GCC unroll 8
    for (size_t bit = 0; bit < 8; ++bit) {
      if ((kBitProducts[k].weight >> bit) % 2 != 0) planes[bit] ^= sum;
    }
  }
}

// Fetches the next band's terms into the second-level cache, evenly over a number of steps.
class BandPrefetcher {
 public:
  BandPrefetcher(const SlicedBand& band, size_t steps)
      : band_(band), pace_(band.term_count * kStripPanels * kBandBytes / steps) {}

  void step() {
    for (due_ += pace_; done_ < due_; done_ += 64) {
      const size_t panel = done_ / kBandBytes;
      __builtin_prefetch(band_.next_terms[panel / kStripPanels] +
                             band_.panels[panel % kStripPanels] + (done_ % kBandBytes),
                         0, 2);
    }
  }

 private:
  const SlicedBand& band_;
  size_t pace_;
  size_t due_ = 0;
  size_t done_ = 0;
};

}  // namespace
}  // namespace blindfetch::cpu
