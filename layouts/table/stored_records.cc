#include "layouts/table/stored_records.h"

#include <algorithm>

#include "base/text.h"
#include "layouts/keys/json_key.h"

namespace blindfetch::table {

StoredRecords::StoredRecords(const v1::Manifest& manifest)
    : schema_(manifest.table()),
      format_(find_key_format(manifest.key_format())),
      is_json_(schema_.record_format() == kJson),
      has_words_(manifest.key_format() == kWordFormat),
      is_delta_(manifest.has_delta()),
      front_(has_words_ || schema_.has_stored_keys() ? 1 : 0) {
  if (format_ == nullptr) refuse_unknown("key format", manifest.key_format());
  if (!is_json_ && schema_.record_format() != kCells) {
    refuse_unknown("record format", schema_.record_format());
  }
  if (has_words_ && lookups_per_key(manifest) > 1) ++front_;
  const auto key = std::ranges::find(schema_.columns(), schema_.key_column());
  if (!is_json_ && schema_.key_parts().empty() && key != schema_.columns().end()) {
    key_cell_ = static_cast<size_t>(key - schema_.columns().begin());
  }
  if (cell_count(schema_) == 0 || (front_ == 0 && !is_json_ && !key_cell_)) {
    refuse_inconsistent("it has no key column");
  }
  if (is_delta_ && front_ == 0) refuse_inconsistent("its delta does not store its keys");
}

void StoredRecords::append(Bytes& to, std::string_view key, uint64_t number,
                           std::span<const std::string> cells) const {
  if (has_words_) {
    append_cell(to, key);
    if (front_ > 1) append_cell(to, std::to_string(number));
  } else if (front_ > 0) {
    append_cell(to, key_cell_ && cells[*key_cell_] == key ? "" : std::string(" ").append(key));
  }
  for (const std::string& cell : cells) append_cell(to, cell);
}

void StoredRecords::append_marker(Bytes& to, std::string_view word, uint64_t count) const {
  append_cell(to, concat(word, ' ', count));
  for (size_t i = 1; i < width(); ++i) append_cell(to, "");
}

void StoredRecords::append_tombstone(Bytes& to, std::string_view key) const {
  append_cell(to, std::string("-").append(key));
  for (size_t i = 1; i < width(); ++i) append_cell(to, "");
}

std::string StoredRecords::key_of(StoredCells cells) const {
  if (has_words_) return std::string(cells[0].substr(0, cells[0].find(' ')));
  std::optional<std::string> key;
  if (front_ > 0) {
    if (cells[0].empty() && key_cell_) key = cells[front_ + *key_cell_];
    if (cells[0].starts_with(' ') || is_tombstone(cells)) key = cells[0].substr(1);
  } else if (key_cell_) {
    key = format_->normalize(cells[*key_cell_]);
  } else if (const JsonKey found = find_json_key(cells[0], &schema_.key_column());
             found.fault.empty()) {
    key = format_->normalize(found.text);
  }
  if (!key) malformed();
  return std::move(*key);
}

uint64_t StoredRecords::marked_count(StoredCells cells) const {
  const size_t space = has_words_ ? cells[0].find(' ') : std::string_view::npos;
  if (space == std::string_view::npos) return 0;
  return std::max<uint64_t>(1, from_decimal(cells[0].substr(space + 1)).value_or(0));
}

void StoredRecords::check(StoredCells cells) const {
  if (!std::ranges::all_of(cells.subspan(format_->name == kRangeFormat ? front_ : 0), is_utf8))
    malformed();
  // JSON is printed as it is. Where it holds the key, reading that has parsed it already.
  if (is_json_ && front_ > 0 && marked_count(cells) == 0 && !is_tombstone(cells) &&
      !find_json_texts(cells[front_], &schema_.key_column()).fault.empty()) {
    malformed();
  }
}

void require_answerable(uint64_t records, uint64_t most) {
  if (records <= most) return;
  fail(ErrorKind::kVerification,
       "the server sent a key whose answer is past a client's limits; do not retry");
}

}  // namespace blindfetch::table
