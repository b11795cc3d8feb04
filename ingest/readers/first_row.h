// Tells a header from the first record of a file that has none.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace blindfetch {

// Returns a cell of the first row that looks like a value and not a column's name, going by some
// rows below it. Returns nothing if the row can be a header.
std::optional<std::string> find_value(std::span<const std::string> first,
                                      std::span<const std::vector<std::string>> below);

}  // namespace blindfetch
