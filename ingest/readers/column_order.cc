#include "ingest/readers/column_order.h"

#include "base/text.h"
#include "ingest/readers/columns.h"

namespace blindfetch {
namespace {

std::string name_records(const v1::TableLayout& schema) {
  if (schema.record_format() == table::kJson) return "JSON objects";
  std::vector<std::string> names;
  for (const std::string& name : schema.columns()) {
    if (names.size() <= 30) names.push_back(names.size() < 30 ? quote(name) : "...");
  }
  return "the columns " + join(names);
}

}  // namespace

ColumnOrder::ColumnOrder(const v1::TableLayout& wanted, const v1::TableLayout& found,
                         std::string_view whose) {
  const std::vector<std::string> names(found.columns().begin(), found.columns().end());
  const auto is_padding = [](const std::string& name, size_t index) {
    return index > 0 && name == unnamed_column(index);
  };
  bool fits = found.record_format() == wanted.record_format();
  std::vector<size_t> uses(names.size());
  for (const std::string& name : wanted.columns()) {
    const size_t place = sources_.size();
    const bool is_in_place = place < names.size() && names[place] == name;
    const std::optional<size_t> index = is_in_place ? place : match_column(names, name);
    fits = fits && (index ? ++uses[*index] == 1 : is_padding(name, place));
    sources_.push_back(index);
  }
  for (size_t i = 0; i < names.size(); ++i) fits = fits && (uses[i] > 0 || is_padding(names[i], i));
  if (!fits)
    fault_ = concat("it has ", name_records(found), ", and ", whose, " has ", name_records(wanted),
                    "; make them the same");
}

void ColumnOrder::require_same() const {
  if (!fault_.empty()) fail(ErrorKind::kInput, fault_);
}

std::span<const std::string> ColumnOrder::arrange(std::span<const std::string> cells) {
  require_same();
  if (sources_.empty()) return cells;
  arranged_.clear();
  for (const std::optional<size_t>& source : sources_)
    arranged_.push_back(source ? cells[*source] : "");
  return arranged_;
}

}  // namespace blindfetch
