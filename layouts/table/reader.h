// The `table` layout: a key to all its records.
//
// Records are sorted by their key's hash and laid end to end across the slots, each no earlier than
// the start of its key's home slot. A look-up reads a fixed number of slots from there: the most
// that any key needs. So a long value costs every look-up its length, but pads nothing.
//
// A slot's contents are 4 bytes, the offset of the first record that starts in it (its capacity if
// none does), then its share of the records. A record is its cells, each a varint of its length
// plus one and its bytes. A zero byte where a record would start pads to the end of the slot.
//
// In a table of keywords, a record is there once for each of its words, after a cell with that
// word. A word with too many has one record, of empty cells, after the word, a space and their
// number.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::table {

inline constexpr std::string_view kName = "table";
inline constexpr uint32_t kRevision = 1;
inline constexpr std::string_view kKeyHash = "sha256";
inline constexpr std::string_view kCells = "cells";
inline constexpr std::string_view kJson = "json";

// The limit on one look-up's slots, since a client searches them in memory.
inline constexpr uint64_t kMaxHeldBytes = kGiB;

// The limits on one answer, which holds each cell apart and repeats the columns' names for each
// record.
inline constexpr uint64_t kMaxAnswerCells = uint64_t{1} << 23U;
inline constexpr uint64_t kMaxAnswerNameBytes = 256 * kMiB;
inline constexpr size_t kSlotHeaderBytes = 4;
inline constexpr size_t kSlotOverhead = kSlotHeaderBytes + kSlotCheckBytes;

// Returns the first 8 bytes of the SHA-256 of a key in normal form, as a little-endian number.
uint64_t hash_key(std::string_view key);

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

 private:
  std::string name_;
  bool json_;
  size_t index_;
};

// Takes a record's key, in its normal form, and its cells.
using RecordVisitor =
    std::function<void(std::string_view key, std::span<const std::string_view> cells)>;

// Calls `visit` for every whole record in the contents of some consecutive slots, in their order.
// Throws kVerification if they are malformed.
void for_each_record(const v1::Manifest& manifest, const ByteSource& contents,
                     const RecordVisitor& visit);

// Returns the reader of a table. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::table
