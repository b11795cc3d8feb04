// Finds the wrong ones among vectors that should be, element by element, the values of polynomials.
#pragma once

#include <optional>

#include "base/byte_source.h"
#include "crypto/field.h"

namespace blindfetch::goldberg {

// Returns the indices of the wrong replies, in increasing order, or nothing if no one smallest set
// explains their disagreement. Reply i has the values at points[i], all replies have one size, and
// `needed` values fix a polynomial. With s replies more than that, it finds any s / 2 wrong ones,
// and any s - 1 whose errors are linearly independent.
std::optional<std::vector<size_t>> find_liars(const Field& field,
                                              std::span<const Field::Element> points,
                                              std::span<const ByteSource> replies, size_t needed);

}  // namespace blindfetch::goldberg
