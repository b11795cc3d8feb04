// The noise in a reply of `lwe`, in units of 2^-32. docs/how-it-works/lwe.md derives it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace blindfetch::lwe {

// The standard deviation of packing's noise, with the rounding of the mask, on the worst contents.
inline constexpr double kWorstPackingNoise = 400000;

// Returns the standard deviation of what `rows` rows add, for bytes of root mean square `byte_rms`.
double row_noise(uint64_t rows, uint32_t query_bits, double byte_rms = 128);

// Returns the standard deviation of what `levels` levels of gates add if all their bits are 1. The
// worst contents make the bodies' rounding errors the same at every level.
double gate_noise(size_t levels, bool worst_contents = true);

// Returns the standard deviation of what the rounded keys of a query with levels add to packing.
double rounded_key_noise(bool worst_contents = true);

// Returns the standard deviation of a column's noise on the worst contents, before the reply is
// rounded.
double noise_deviation(uint64_t rows, uint32_t query_bits, size_t levels);

// Returns whether that leaves a margin of ten deviations, which fail once in 2^76 bytes.
bool decodes(uint64_t rows, uint32_t query_bits, size_t levels);

}  // namespace blindfetch::lwe
