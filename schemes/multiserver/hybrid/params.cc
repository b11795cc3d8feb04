#include "schemes/multiserver/hybrid/params.h"

#include <algorithm>

#include "base/error.h"
#include "blindfetch/v1/hybrid.pb.h"
#include "schemes/multiserver/cip/params.h"
#include "schemes/multiserver/goldberg/params.h"

namespace blindfetch::hybrid {
namespace {

struct Outer {
  rows::Shape shape;
  uint64_t query_bytes;
};

// The inner scheme cuts a share anywhere, so each of its bytes must be a share of one byte.
Outer parse_outer(const v1::Manifest& manifest, const v1::Offer& offer) {
  if (offer.scheme() == cip::kVariant.name && offer.revision() == cip::kVariant.revision) {
    const auto params = chunks::Params::parse(cip::kVariant, manifest, offer.parameters());
    return {params, params.query_bytes()};
  }
  if (offer.scheme() == goldberg::kName && offer.revision() == goldberg::kRevision) {
    const auto params = goldberg::Params::parse(manifest, offer.parameters());
    if (params.field().element_bytes() == 1) return {params, params.query_bytes()};
  }
  refuse_offer(kName, "the outer scheme is neither cip nor goldberg over gf256");
}

}  // namespace

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  const auto message = parse_offer<v1::HybridParameters>(kName, parameters);
  if (std::ranges::count(kInnerSchemes, message.inner().scheme()) == 0) {
    refuse_offer(kName, "the inner scheme is neither seal nor xpir");
  }
  const auto [shape, query_bytes] = parse_outer(manifest, message.outer());
  if (shape.rows_per_lookup() > rows::queries_per_message(query_bytes) ||
      !product_within(shape.rows_per_lookup(), shape.row_bytes(), kMostBlockBytes)) {
    refuse_offer(kName,
                 concat(shape.rows(), " rows of ", format_size(shape.row_bytes()), ", ",
                        shape.rows_per_lookup(), " to a block, are past the client's limits"));
  }
  return {message.outer(), message.inner(), shape};
}

std::string Params::serialize() const {
  v1::HybridParameters message;
  *message.mutable_outer() = outer;
  *message.mutable_inner() = inner;
  return message.SerializeAsString();
}

// A block hides the look-ups that start in its first row, but the last takes all that are left.
uint64_t least_cover(const v1::Manifest& manifest, const rows::Shape& shape) {
  if (shape.rows_per_lookup() == shape.rows()) return database_bytes(manifest);
  const uint64_t starts = manifest.slot_count() - manifest.slots_per_lookup() + 1;
  const uint64_t left = starts - ((shape.rows() - shape.rows_per_lookup()) * shape.slots_per_row());
  return std::min(left, shape.slots_per_row()) * manifest.slot_size();
}

v1::Manifest block_manifest(const v1::Manifest& manifest, const rows::Shape& shape) {
  v1::Manifest block;
  block.set_slot_size(manifest.slot_size());
  block.set_slot_count(shape.rows_per_lookup() * shape.slots_per_row());
  block.set_slots_per_lookup(manifest.slots_per_lookup());
  return block;
}

}  // namespace blindfetch::hybrid
