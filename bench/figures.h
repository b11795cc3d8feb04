// How the benchmarks print their results.
#pragma once

#include <iomanip>
#include <nlohmann/json.hpp>
#include <ostream>

#include "schemes/summary.h"

namespace blindfetch::bench {

inline void print_figures(const nlohmann::ordered_json& result, bool json, std::ostream& out) {
  if (json) {
    out << json_line(result);
    return;
  }
  for (const auto& [name, value] : result.items()) {
    out << std::left << std::setw(20) << name;
    if (value.is_number_float()) {
      out << std::setprecision(4) << value.get<double>() << '\n';
    } else {
      out << (value.is_string() ? value.get<std::string>() : value.dump()) << '\n';
    }
  }
}

}  // namespace blindfetch::bench
