#include "layouts/table/cells.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "layouts/keys/json_key.h"

namespace blindfetch::table {

void malformed() {
  fail(ErrorKind::kVerification, "the server sent a malformed record; do not trust this server");
}

std::optional<std::string_view> take_cell(ByteView bytes, size_t& next) {
  uint64_t value = 0;
  for (uint32_t shift = 0; next < bytes.size(); shift += 7) {
    const uint8_t byte = bytes[next++];
    if (byte == 0 || shift > 28) malformed();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte >= 0x80) continue;
    if (value - 1 > bytes.size() - next) break;
    return text_of(bytes).substr(std::exchange(next, next + value - 1), value - 1);
  }
  return std::nullopt;
}

void take_record(ByteView bytes, size_t& next, std::span<std::string_view> cells) {
  for (std::string_view& cell : cells) {
    const std::optional<std::string_view> taken = take_cell(bytes, next);
    if (!taken) malformed();
    cell = *taken;
  }
}

void append_cell(Bytes& record, std::string_view cell) {
  append_varint(record, cell.size() + 1);
  append(record, bytes_of(cell));
}

Record read_cells(ByteView record) {
  Record cells;
  for (size_t next = 0; next < record.size();) {
    std::string_view cell;
    take_record(record, next, {&cell, 1});
    cells.emplace_back(cell);
  }
  return cells;
}

size_t cell_count(const v1::TableLayout& schema) {
  return schema.record_format() == kJson ? 1 : static_cast<size_t>(schema.columns_size());
}

uint64_t most_records(const v1::TableLayout& schema) {
  uint64_t name_bytes = 1;
  for (const std::string& name : schema.columns()) name_bytes += name.size();
  return std::min(kMaxAnswerNameBytes / name_bytes,
                  kMaxAnswerCells / std::max<size_t>(1, cell_count(schema)));
}

Column::Column(const v1::TableLayout& schema, std::string name)
    : name_(std::move(name)),
      json_(schema.record_format() == kJson),
      index_(static_cast<size_t>(std::ranges::find(schema.columns(), name_) -
                                 schema.columns().begin())),
      is_there_(json_ || name_.empty() || index_ < cell_count(schema)) {}

std::vector<std::string> Column::texts(std::span<const std::string> cells) const {
  if (json_) {
    JsonTexts found = find_json_texts(cells[0], name_.empty() ? nullptr : &name_);
    if (!found.fault.empty()) malformed();
    return std::move(found.texts);
  }
  if (name_.empty()) return {cells.begin(), cells.end()};
  return {index_ < cells.size() ? cells[index_] : ""};
}

std::vector<Column> key_columns(const v1::TableLayout& schema) {
  std::vector<Column> columns;
  for (const std::string& name : schema.key_parts()) columns.emplace_back(schema, name);
  if (columns.empty()) columns.emplace_back(schema, schema.key_column());
  return columns;
}

}  // namespace blindfetch::table
