// Tables whose longest values set the price of every look-up.
#pragma once

#include "layouts/table/shape.h"

namespace blindfetch::table {

// Returns the same keys, each with its records as one frame.
Grouped compress(const Grouped& plain, const std::filesystem::path& scratch_folder);

// A few keys, and the traffic of a look-up with them and without.
struct CostlyKeys {
  std::vector<std::string> keys;  // the longest first
  uint64_t bytes_with = 0;
  uint64_t bytes_without = 0;
};

// Returns the fewest keys, up to ten, that make a look-up at least a quarter longer, or else none.
// `written` is `plain` or its frames, and `chosen` is its shape.
CostlyKeys find_costly_keys(const Grouped& plain, const Grouped& written, const PricedShape& chosen,
                            const BuildOptions& options, const StoredRecords& stored);

}  // namespace blindfetch::table
