// The cells that a stored record has in front of its own, and the key that they give it.
//
// In a table of keywords the first is the word, and where a search takes several look-ups, the
// second is a number that tells records apart. A word with too many records has one record, of
// empty cells, after the word, a space and their number.
//
// With stored keys, the first is a space and the key's normal form, or is empty if that form is
// the record's key cell.
//
// A delta has stored keys. A key that it deletes has one record, its tombstone, whose first cell is
// a minus sign and the key, and whose others are empty.
#pragma once

#include "layouts/keys/key_format.h"
#include "layouts/table/cells.h"

namespace blindfetch::table {

using StoredCells = std::span<const std::string_view>;

// Takes a record's key, in its normal form, and its stored cells.
using RecordVisitor = std::function<void(std::string_view key, StoredCells cells)>;

class StoredRecords {
 public:
  // Needs only the manifest's key format, look-ups per key, table and delta. Throws as
  // `open_layout` does.
  explicit StoredRecords(const v1::Manifest& manifest);

  // Returns how many cells a stored record has.
  size_t width() const { return front_ + cell_count(schema_); }

  // Encodes a record, given its key's normal form and a number that no other record has.
  void append(Bytes& to, std::string_view key, uint64_t number,
              std::span<const std::string> cells) const;

  // Encodes the record that stands for `count` records of a word.
  void append_marker(Bytes& to, std::string_view word, uint64_t count) const;

  // Encodes the tombstone of a key, given its normal form.
  void append_tombstone(Bytes& to, std::string_view key) const;

  bool is_tombstone(StoredCells cells) const { return is_delta_ && cells[0].starts_with('-'); }

  // Returns a record's key. Throws kVerification if it has none.
  std::string key_of(StoredCells cells) const;

  // Returns how many records a marker stands for, or zero for any other record.
  uint64_t marked_count(StoredCells cells) const;

  // Returns the cells that the input had.
  Record own_cells(StoredCells cells) const {
    return {cells.begin() + static_cast<ptrdiff_t>(front_), cells.end()};
  }

  // Adds those cells to a key's records, unless they are a tombstone's.
  void add_to(std::vector<Record>& records, StoredCells cells) const {
    if (!is_tombstone(cells)) records.push_back(own_cells(cells));
  }

  // Throws kVerification unless a record can be printed. Its key must have been read.
  void check(StoredCells cells) const;

 private:
  v1::TableLayout schema_;
  const KeyFormat* format_;
  bool is_json_;
  bool has_words_;
  bool is_delta_;
  size_t front_;
  std::optional<size_t> key_cell_;  // among its own, if one cell is the key
};

// Throws kVerification if one answer would have more records than a client takes.
void require_answerable(uint64_t records, uint64_t most);

}  // namespace blindfetch::table
