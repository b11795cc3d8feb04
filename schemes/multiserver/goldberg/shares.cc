#include "schemes/multiserver/goldberg/shares.h"

#include <numeric>

#include "crypto/secret_random.h"

namespace blindfetch::goldberg {
namespace {

// Exactly uniform. A word that is thrown away says nothing about the one that is kept.
void draw_elements(const Field& field, ByteSpan vector) {
  fill_with_secrets(vector);
  for (size_t at = 0; field.is_prime() && at < vector.size();) {
    vector[at + 3] &= 0x3FU;
    if (load_le<uint32_t>(&vector[at]) < Field::kPrime) {
      at += sizeof(uint32_t);
    } else {
      fill_with_secrets(vector.subspan(at, sizeof(uint32_t)));
    }
  }
}

}  // namespace

Shares::Shares(const Field& field, const ThreatModel& threat_model, uint64_t rows,
               Secret<uint32_t> wanted)
    : field_(field),
      threat_model_(threat_model),
      rows_(rows),
      wanted_(std::move(wanted)),
      drawn_(queries() * threat_model.threshold * vector_bytes()) {
  draw_elements(field, drawn_);
}

// It leaves the elements' higher bytes, which are zeros.
void Shares::write_unit(ByteSpan vector, uint32_t row) const {
  const size_t stride = field_.element_bytes();
  for (uint32_t i = 0; i < rows_; ++i) vector[i * stride] = equal_mask(i, row) & 1U;
}

Secret<uint8_t> Shares::of_party(size_t party, size_t first_query, size_t count) const {
  std::vector<Field::Element> known(threat_model_.needed());
  std::iota(known.begin(), known.end(), 0);
  const std::vector<Field::Element> weights =
      field_.lagrange(known, point_of_party(threat_model_, party));
  const size_t size = vector_bytes();
  Secret<uint8_t> shares(count * size);
  Secret<uint8_t> unit(size);
  for (size_t query = first_query; query < first_query + count; ++query) {
    const ByteSpan share = ByteSpan(shares).subspan((query - first_query) * size, size);
    for (size_t i = 0; i < threat_model_.ramp; ++i) {
      write_unit(unit, wanted_[(query * threat_model_.ramp) + i]);
      field_.multiply_add(share, unit, weights[i]);
    }
    for (size_t i = 0; i < threat_model_.threshold; ++i) {
      field_.multiply_add(share,
                          ByteView(drawn_).subspan(((query * threat_model_.threshold) + i) * size),
                          weights[threat_model_.ramp + i]);
    }
  }
  return shares;
}

}  // namespace blindfetch::goldberg
