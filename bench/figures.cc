#include "bench/figures.h"

#include <iomanip>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch::bench {
namespace {

std::string text_of(const Json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (!value.is_number_float()) return value.is_null() ? "-" : value.dump();
  const double number = value.get<double>();
  if (number >= 1e3 && number < 1e9) return concat(std::llround(number));
  return concat(std::setprecision(4), number);
}

}  // namespace

void print_figures(const Json& result, bool json, std::ostream& out) {
  if (json) {
    out << printable_json(result.dump()) << '\n';
    return;
  }
  for (const auto& [name, value] : result.items()) {
    out << std::left << std::setw(21) << name << text_of(value) << '\n';
  }
}

void print_table(const Json& rows, std::ostream& out) {
  if (rows.empty()) return;
  std::vector<std::string> lines(rows.size() + 1);
  for (const auto& [name, first] : rows[0].items()) {
    std::vector<std::string> cells{name};
    for (const Json& row : rows) cells.push_back(text_of(row.value(name, Json())));
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(width - cells[i].size(), ' ');
      lines[i] += (first.is_string() ? cells[i] + padding : padding + cells[i]) + "  ";
    }
  }
  for (const std::string& line : lines)
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
}

}  // namespace blindfetch::bench
