// The `array` layout: records of one size, fetched by zero-based index.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::array {

inline constexpr std::string_view kName = "array";
inline constexpr uint32_t kRevision = 1;

std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::array
