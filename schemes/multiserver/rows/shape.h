// The slots as rows, which is how every scheme of several parties sees them: a query selects a row,
// and each party's reply is a share of it.
#pragma once

#include <functional>

#include "proto/manifest.h"
#include "schemes/api/offers.h"

namespace blindfetch::rows {

// Fixes the width of a row, as `hybrid` does for its outer scheme. It is not a flag.
inline constexpr SchemeOption kSlotsPerRowOption;

// One database cut into rows of equally many whole slots.
class Shape {
 public:
  // Cuts the database. `slots_per_row` must be from 1 to its number of slots.
  Shape(const v1::Manifest& manifest, uint64_t slots_per_row);

  // Returns the shape for a number from an offer. Throws kVerification if that is out of range.
  static Shape checked(std::string_view scheme, const v1::Manifest& manifest,
                       uint64_t slots_per_row);

  uint64_t slots_per_row() const { return slots_per_row_; }
  uint64_t rows() const { return rows_; }
  uint64_t row_bytes() const { return row_bytes_; }  // without padding

  // Returns the most rows that a look-up's slots can touch. Every look-up asks for this many.
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }

  // Returns the first of the rows that a look-up from this slot asks for.
  uint64_t first_row(uint64_t first_slot) const;

 private:
  uint64_t slots_per_row_;
  uint64_t rows_;
  uint64_t row_bytes_;
  uint64_t rows_per_lookup_;
};

// Returns the shape that kSlotsPerRowOption fixes, or else the one of least `cost`. Returns nothing
// if its cost is infinite.
std::optional<Shape> cheapest_shape(const v1::Manifest& manifest, const SchemeOptions& options,
                                    const std::function<double(const Shape&)>& cost);

// Returns the most queries of this size that one message holds, end to end.
size_t queries_per_message(uint64_t query_bytes);

// Returns how many such messages a client may have unanswered.
size_t window(uint64_t query_bytes);

// Throws kInput unless a message of this size is one or more whole queries.
void require_whole_queries(std::string_view scheme, uint64_t message_bytes, uint64_t query_bytes);

}  // namespace blindfetch::rows
