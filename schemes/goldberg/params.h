// The shape of a database under `goldberg`, which both halves derive from the same two parameters.
#pragma once

#include <string>

#include "proto/manifest.h"
#include "schemes/crypto/field.h"

namespace blindfetch::goldberg {

inline constexpr std::string_view kName = "goldberg";
inline constexpr uint32_t kRevision = 1;

// Over the prime, an element of a reply stands for this many columns of signed bytes.
inline constexpr size_t kColumnsInPrime = 3;

class Params {
 public:
  // The shape that costs a look-up least.
  static Params choose(const v1::Manifest& manifest, const Field& field);
  // Refuses what is malformed or past the client's limits.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);
  std::string serialize() const;

  const Field& field() const { return *field_; }
  uint64_t slots_per_row() const { return slots_per_row_; }
  uint64_t rows() const { return rows_; }
  // A row's slots, and the same with its padding.
  uint64_t row_bytes() const { return row_bytes_; }
  uint64_t columns() const { return round_up(row_bytes_, column_unit()); }
  uint64_t column_unit() const { return field_->is_prime() ? 64 * kColumnsInPrime : 64; }
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }

  uint64_t query_bytes() const { return rows_ * field_->element_bytes(); }
  uint64_t reply_bytes(uint64_t columns) const {
    return field_->is_prime() ? columns / kColumnsInPrime * field_->element_bytes() : columns;
  }
  uint64_t reply_bytes() const { return reply_bytes(columns()); }

  size_t queries_per_message() const;
  // The messages that a client may have unanswered.
  size_t window() const;

 private:
  Params(const v1::Manifest& manifest, const Field& field, uint64_t slots_per_row);

  bool is_within_limits() const;

  const Field* field_;
  uint64_t slots_per_row_;
  uint64_t rows_;
  uint64_t row_bytes_;
  uint64_t rows_per_lookup_;
};

}  // namespace blindfetch::goldberg
