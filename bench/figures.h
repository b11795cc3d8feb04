// How the benchmarks print their results.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace blindfetch::bench {

using Json = nlohmann::ordered_json;

// Prints an object, as one line of JSON or as a line for each field.
void print_figures(const Json& result, bool json, std::ostream& out);

// Prints an array of objects as rows, under the names of the first one's fields.
void print_table(const Json& rows, std::ostream& out);

}  // namespace blindfetch::bench
