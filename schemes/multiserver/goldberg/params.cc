#include "schemes/multiserver/goldberg/params.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "blindfetch/v1/goldberg.pb.h"
#include "kernels/strassen.h"
#include "schemes/api/offers.h"

namespace blindfetch::goldberg {
namespace {

// In bytes on the wire to one party. One is worth 4 KiB of scanning.
double lookup_cost(const Params& params) {
  const uint64_t scanned = params.rows() * params.columns() / (4 * kKiB);
  return static_cast<double>(params.query_bytes() + params.reply_bytes() + scanned) *
         static_cast<double>(params.rows_per_lookup());
}

}  // namespace

bool Params::is_within_limits() const {
  return (!field_->is_prime() || rows() <= StrassenProduct::kMaxPrimeRows) &&
         product_within(query_bytes(), rows_per_lookup(), kMaxMessageBytes) &&
         product_within(reply_bytes(), rows_per_lookup(), kMaxDownloadBytes);
}

Params Params::choose(const v1::Manifest& manifest, const Field& field,
                      const SchemeOptions& options) {
  const auto best = rows::cheapest_shape(manifest, options, [&](const Shape& shape) {
    const Params params(shape, field);
    return params.is_within_limits() ? lookup_cost(params) : HUGE_VAL;
  });
  if (!best) {
    fail(ErrorKind::kInput, "goldberg cannot serve this database over ", field.name(),
         " within a client's limits; split it");
  }
  return {*best, field};
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  const auto message = parse_offer<v1::GoldbergParameters>(kName, parameters);
  const Field* field = Field::named(message.field());
  if (field == nullptr) refuse_offer(kName, "there is no field " + quote(message.field()));
  const Params params(Shape::checked(kName, manifest, message.slots_per_row()), *field);
  if (!params.is_within_limits()) {
    refuse_offer(kName, concat(params.rows(), " rows of ", format_size(params.row_bytes()),
                               " are past the client's limits"));
  }
  return params;
}

std::string Params::serialize() const {
  v1::GoldbergParameters message;
  message.set_field(std::string(field_->name()));
  message.set_slots_per_row(slots_per_row());
  return message.SerializeAsString();
}

}  // namespace blindfetch::goldberg
