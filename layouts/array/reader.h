// The `array` layout: records of one size, fetched by zero-based index.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::array {

inline constexpr std::string_view kName = "array";
inline constexpr uint32_t kRevision = 1;

// Returns the reader of an array. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::array
