// The shape of a database under `goldberg`, which both halves derive from the same two parameters.
#pragma once

#include <string>

#include "crypto/field.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::goldberg {

inline constexpr std::string_view kName = "goldberg";
inline constexpr uint32_t kRevision = 1;

// Over the prime, an element of a reply stands for this many columns of signed bytes.
inline constexpr size_t kColumnsInPrime = 3;

// The first is the default.
inline constexpr std::array<std::string_view, 3> kFieldNames{"gf256", "gf65536", "prime"};
inline constexpr SchemeOption kFieldOption{.flag = "--field",
                                           .help = "Of the shares; gf256 by default",
                                           .kind = SchemeOption::Kind::kName,
                                           .choices = kFieldNames,
                                           .implies = kName};

// The rows of one database, and the field in which queries are shared.
class Params : public rows::Shape {
 public:
  // Returns the shape that costs a look-up least. Throws kInput if none is within a client's
  // limits.
  static Params choose(const v1::Manifest& manifest, const Field& field,
                       const SchemeOptions& options = {});

  // Reads the parameters of an offer. Throws kVerification if they are malformed or past a client's
  // limits.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  const Field& field() const { return *field_; }

  // These return the bytes of a row with its padding, and the multiple to which it is padded.
  uint64_t columns() const { return round_up(row_bytes(), column_unit()); }
  uint64_t column_unit() const { return field_->is_prime() ? 64 * kColumnsInPrime : 64; }

  // Returns the bytes of one party's share of a query: a field element for each row.
  uint64_t query_bytes() const { return rows() * field_->element_bytes(); }

  // These return the bytes of one party's reply, for some columns or for the whole row.
  uint64_t reply_bytes(uint64_t columns) const {
    return field_->is_prime() ? columns / kColumnsInPrime * field_->element_bytes() : columns;
  }
  uint64_t reply_bytes() const { return reply_bytes(columns()); }

 private:
  Params(const Shape& shape, const Field& field) : Shape(shape), field_(&field) {}

  bool is_within_limits() const;

  const Field* field_;
};

}  // namespace blindfetch::goldberg
