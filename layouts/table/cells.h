// Records as the layouts `table` and `sorted` keep them: cells, each a varint of its length plus
// one and then its bytes.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::table {

inline constexpr std::string_view kCells = "cells";
inline constexpr std::string_view kJson = "json";

// The limit on one look-up's slots, since a client searches them in memory.
inline constexpr uint64_t kMaxHeldBytes = kGiB;

// The limits on one answer, which holds each cell apart and repeats the columns' names for each
// record.
inline constexpr uint64_t kMaxAnswerCells = uint64_t{1} << 23U;
inline constexpr uint64_t kMaxAnswerNameBytes = 256 * kMiB;

// Throws kVerification for a record that a server should not have sent.
[[noreturn]] void malformed();

// Returns the cell at `next`, and moves that past it. Returns nothing if the bytes end first.
std::optional<std::string_view> take_cell(ByteView bytes, size_t& next);

// Fills `cells` with those of the record at `next`, and moves that past it. Throws kVerification if
// the bytes end first.
void take_record(ByteView bytes, size_t& next, std::span<std::string_view> cells);

// Encodes a cell at the end of a record.
void append_cell(Bytes& record, std::string_view cell);
// Decodes a record. Throws kVerification unless the bytes are whole cells.
Record read_cells(ByteView record);

// Returns the number of cells in a record of the input, which is one for JSON.
size_t cell_count(const v1::TableLayout& schema);
// Returns the most records that one key may have within the limits on an answer.
uint64_t most_records(const v1::TableLayout& schema);

// Picks the texts in one column out of records: its cell, or every string and number within a JSON
// member.
class Column {
 public:
  // An empty name stands for all the columns.
  Column(const v1::TableLayout& schema, std::string name);

  // Returns the column's texts in one record. Throws kVerification for malformed JSON.
  std::vector<std::string> texts(std::span<const std::string> cells) const;

  // Returns whether the table's records have the column.
  bool is_there() const { return is_there_; }

 private:
  std::string name_;
  bool json_;
  size_t index_;
  bool is_there_;
};

// Returns the columns that hold the key's parts, or its words.
std::vector<Column> key_columns(const v1::TableLayout& schema);

}  // namespace blindfetch::table
