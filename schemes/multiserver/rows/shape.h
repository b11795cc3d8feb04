// The slots as rows, which is how every scheme of several parties sees them: a query selects a row,
// and each party's reply is a share of it.
#pragma once

#include <functional>

#include "proto/manifest.h"
#include "schemes/api/offers.h"

namespace blindfetch::rows {

// Fixes the width of a row, as `hybrid` does for its outer scheme. It is not a flag.
inline constexpr SchemeOption kSlotsPerRowOption;

class Shape {
 public:
  Shape(const v1::Manifest& manifest, uint64_t slots_per_row);
  // For a server's proposal. Fails with kVerification where it is out of range.
  static Shape checked(std::string_view scheme, const v1::Manifest& manifest,
                       uint64_t slots_per_row);

  uint64_t slots_per_row() const { return slots_per_row_; }
  uint64_t rows() const { return rows_; }
  uint64_t row_bytes() const { return row_bytes_; }  // without padding
  // The most that a look-up's slots can touch, which is how many each asks for.
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }
  uint64_t first_row(uint64_t first_slot) const;

 private:
  uint64_t slots_per_row_;
  uint64_t rows_;
  uint64_t row_bytes_;
  uint64_t rows_per_lookup_;
};

// The options' own, or else the one of least cost; and nothing if that cost is infinite.
std::optional<Shape> cheapest_shape(const v1::Manifest& manifest, const SchemeOptions& options,
                                    const std::function<double(const Shape&)>& cost);

// A message is this many queries, or fewer, end to end.
size_t queries_per_message(uint64_t query_bytes);
// The messages that a client may have unanswered.
size_t window(uint64_t query_bytes);
// Refuses a message that is not whole queries.
void require_whole_queries(std::string_view scheme, uint64_t message_bytes, uint64_t query_bytes);

}  // namespace blindfetch::rows
