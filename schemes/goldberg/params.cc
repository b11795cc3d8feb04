#include "schemes/goldberg/params.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "blindfetch/v1/goldberg.pb.h"
#include "kernels/strassen.h"
#include "proto/canonical.h"
#include "schemes/offers.h"

namespace blindfetch::goldberg {
namespace {

// In bytes on the wire to one party. One is worth 4 KiB of scanning.
double lookup_cost(const Params& params) {
  const uint64_t scanned = params.rows() * params.columns() / (4 * kKiB);
  return static_cast<double>(params.query_bytes() + params.reply_bytes() + scanned) *
         static_cast<double>(params.rows_per_lookup());
}

}  // namespace

// The worst-placed look-up starts at the last slot of a row.
Params::Params(const v1::Manifest& manifest, const Field& field, uint64_t slots_per_row)
    : field_(&field),
      slots_per_row_(slots_per_row),
      rows_(divide_up(manifest.slot_count(), slots_per_row)),
      row_bytes_(slots_per_row * manifest.slot_size()),
      rows_per_lookup_(
          std::min(rows_, 1 + divide_up(manifest.slots_per_lookup() - 1, slots_per_row))) {}

bool Params::is_within_limits() const {
  return (!field_->is_prime() || rows_ <= StrassenProduct::kMaxPrimeRows) &&
         product_within(query_bytes(), rows_per_lookup_, kMaxMessageBytes) &&
         product_within(reply_bytes(), rows_per_lookup_, kMaxDownloadBytes);
}

Params Params::choose(const v1::Manifest& manifest, const Field& field) {
  std::optional<Params> best;
  const auto consider = [&](uint64_t slots_per_row) {
    const Params shape(manifest, field, slots_per_row);
    if (shape.is_within_limits() && (!best || lookup_cost(shape) < lookup_cost(*best))) {
      best = shape;
    }
  };
  for (uint64_t slots = 1; slots < manifest.slot_count(); slots += 1 + (slots / 256)) {
    consider(slots);
  }
  consider(manifest.slot_count());
  if (!best) {
    fail(ErrorKind::kInput, "goldberg cannot serve this database over ", field.name(),
         " within a client's limits; split it");
  }
  return *best;
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  v1::GoldbergParameters message;
  if (!parse_quietly(parameters, message) || has_unknown_fields(message)) {
    refuse_offer(kName, "they are malformed");
  }
  const Field* field = Field::named(message.field());
  if (field == nullptr) refuse_offer(kName, "there is no field " + quote(message.field()));
  if (message.slots_per_row() == 0 || message.slots_per_row() > manifest.slot_count()) {
    refuse_offer(kName, concat("a row cannot hold ", message.slots_per_row(), " of ",
                               manifest.slot_count(), " slots"));
  }
  const Params params(manifest, *field, message.slots_per_row());
  if (!params.is_within_limits()) {
    refuse_offer(kName, concat(params.rows(), " rows of ", format_size(params.row_bytes()),
                               " are past the client's limits"));
  }
  return params;
}

std::string Params::serialize() const {
  v1::GoldbergParameters message;
  message.set_field(std::string(field_->name()));
  message.set_slots_per_row(slots_per_row_);
  return message.SerializeAsString();
}

size_t Params::queries_per_message() const {
  return std::clamp<uint64_t>(4 * kMiB / query_bytes(), 1, 32);
}

size_t Params::window() const {
  return std::clamp<uint64_t>(32 * kMiB / query_bytes(), 2, 128) / queries_per_message();
}

}  // namespace blindfetch::goldberg
