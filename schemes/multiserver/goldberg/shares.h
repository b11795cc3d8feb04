// Shamir's sharing of unit vectors, ramped: one polynomial of degree threshold + ramp - 1 for each
// row, which holds the secrets at the points 0 to ramp - 1.
#pragma once

#include "crypto/field.h"
#include "schemes/multiserver/rows/client.h"

namespace blindfetch::goldberg {

// Returns the point at which the polynomials give this party's shares.
inline Field::Element point_of_party(const ThreatModel& threat_model, size_t party) {
  return static_cast<Field::Element>(threat_model.ramp + party);
}

// The first `threshold` parties' shares are drawn at random. With the secrets they fix each
// polynomial, which is then uniform among those that hold these secrets.
class Shares final : public rows::Sharing {
 public:
  // Draws the secrets of queries for the `wanted` rows, `ramp` to a query, in a database of `rows`.
  Shares(const Field& field, const ThreatModel& threat_model, uint64_t rows,
         Secret<uint32_t> wanted);

  // Returns how many queries there are.
  size_t queries() const { return wanted_.size() / threat_model_.ramp; }
  Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const override;

 private:
  size_t vector_bytes() const { return rows_ * field_.element_bytes(); }
  void write_unit(ByteSpan vector, uint32_t row) const;

  const Field& field_;
  ThreatModel threat_model_;
  uint64_t rows_;
  Secret<uint32_t> wanted_;
  Secret<uint8_t> drawn_;  // query by query, and within one, party by party
};

}  // namespace blindfetch::goldberg
