// Puts one file's cells into the order of the columns of another file, or of a table.
#pragma once

#include "layouts/table/cells.h"

namespace blindfetch {

class ColumnOrder {
 public:
  // Names match whatever their case. A column with no name, as after a header's last comma, is
  // known to be empty, and may be on one side alone. `whose` names the wanted side in the message.
  ColumnOrder(const v1::TableLayout& wanted, const v1::TableLayout& found, std::string_view whose);

  // Throws kInput unless the columns are the same.
  void require_same() const;

  // Returns a record's cells in the wanted order. They are valid until the next call.
  std::span<const std::string> arrange(std::span<const std::string> cells);

 private:
  std::vector<std::optional<size_t>> sources_;  // of each wanted column
  std::string fault_;
  Record arranged_;
};

}  // namespace blindfetch
