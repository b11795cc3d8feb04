#include "schemes/lwe/noise.h"

#include <cmath>

#include "crypto/security.h"
#include "schemes/lwe/constants.h"

namespace blindfetch::lwe {
namespace {

constexpr double kWord = 0x1p32;
constexpr double kDigits = static_cast<double>(kModulus) / kGadget;  // of packing

// The variance of a value that is uniform over a range of this width.
constexpr double uniform_variance(double width) { return width * width / 12; }

// The variance of one coefficient of a key's error: that of its rounding, and of its own.
double key_variance(RoundedFormat format, double own = kErrorDeviation) {
  const double unit = kWord / kModulus;
  return (uniform_variance(std::ldexp(1, static_cast<int>(format.dropped_bits()))) + (own * own)) *
         unit * unit;
}

}  // namespace

double row_noise(uint64_t rows, uint32_t query_bits, double byte_rms) {
  const double rounding = uniform_variance(std::ldexp(1, 32 - static_cast<int>(query_bits)));
  return byte_rms * std::sqrt(rounding * static_cast<double>(rows));
}

// Each digit multiplies a key's error, which is fresh at each level. The mask's rounding error
// multiplies the secret, of which two thirds are not zero.
double gate_noise(size_t levels, bool worst_contents) {
  const double base = mask_base(0);
  const double each = kDegree * ((uniform_variance(base) * key_variance(kLevelKeys[0])) +
                                 (uniform_variance(kBodyBase) * key_variance(kLevelKeys[1])) +
                                 (uniform_variance(kWord / base) * 2 / 3));
  const auto count = static_cast<double>(levels);
  const double bodies = uniform_variance(kWord / kBodyBase) * (worst_contents ? count : 1);
  return std::sqrt(count * (each + bodies));
}

// The rotation key meets a digit in each of the kDegree key switches, and the conjugation key in
// one. The worst contents make the switches agree in pairs. The keys' own errors are part of
// packing's noise.
double rounded_key_noise(bool worst_contents) {
  const double switches = kDegree * (worst_contents ? 2.0 : 1.0);
  return std::sqrt(
      kDegree * uniform_variance(kDigits) *
      ((switches * key_variance(kRoundedKeys[0], 0)) + key_variance(kRoundedKeys[1], 0)));
}

double noise_deviation(uint64_t rows, uint32_t query_bits, size_t levels) {
  const double selecting = levels == 0 ? 0 : std::hypot(gate_noise(levels), rounded_key_noise());
  return std::hypot(kWorstPackingNoise, row_noise(rows, query_bits), selecting);
}

// A byte decodes while its noise is under 2^23, less the 2^20 that rounding the reply may add.
bool decodes(uint64_t rows, uint32_t query_bits, size_t levels) {
  return 10 * noise_deviation(rows, query_bits, levels) <= (1U << 23U) - (1U << 20U);
}

}  // namespace blindfetch::lwe
