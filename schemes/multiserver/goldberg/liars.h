// Finds the wrong ones among vectors that should be, element by element, the values of polynomials.
#pragma once

#include <optional>

#include "base/byte_source.h"
#include "crypto/field.h"

namespace blindfetch::goldberg {

// Reply i, of the same size as the others, is for points[i], and `needed` values fix a polynomial.
// With s replies to spare, this finds any s / 2 wrong ones, and any s - 1 whose errors are linearly
// independent. It gives nothing where no one smallest set explains the disagreement.
std::optional<std::vector<size_t>> find_liars(const Field& field,
                                              std::span<const Field::Element> points,
                                              std::span<const ByteSource> replies, size_t needed);

}  // namespace blindfetch::goldberg
