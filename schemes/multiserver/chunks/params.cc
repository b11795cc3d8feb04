#include "schemes/multiserver/chunks/params.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "blindfetch/v1/chunks.pb.h"
#include "schemes/api/threat_model.h"

namespace blindfetch::chunks {
namespace {

// In bytes on the wire to one party. One is worth 4 KiB of scanning.
double lookup_cost(const Params& params) {
  const uint64_t scanned = params.chunk_rows() / 2 * params.columns() / (4 * kKiB);
  return static_cast<double>(kSeedBytes + params.selection_bytes() + params.columns() + scanned) *
         static_cast<double>(params.rows_per_lookup());
}

void check_options(const Variant& variant, const SchemeOptions& options) {
  if (options.party == 0) {
    fail(ErrorKind::kInput, variant.name, " gives each party its own part of the database; say ",
         "which this is with --party I/N");
  }
  if (const uint64_t held = options.number(kChunksOption).value_or(2);
      held < 2 || held > options.parties) {
    fail(ErrorKind::kInput, "--chunks must be from 2 to the ", options.parties, " parties");
  }
  if (options.security > kSeedSecurity) {
    fail(ErrorKind::kInput, variant.name, "'s seeds give ", kSeedSecurity,
         "-bit security; lower --security, or use chor or goldberg");
  }
}

}  // namespace

bool Params::is_within_limits() const {
  return rows_per_lookup() <= kMostQueries &&
         product_within(selection_bytes() * chunks_, rows_per_lookup(), kMaxMessageBytes) &&
         product_within(columns(), rows_per_lookup(), kMaxDownloadBytes);
}

Params Params::choose(const Variant& variant, const v1::Manifest& manifest,
                      const SchemeOptions& options) {
  if (variant.is_cut) check_options(variant, options);
  const uint32_t chunks = variant.is_cut ? options.parties : 1;
  const auto held = static_cast<uint32_t>(
      variant.is_cut ? options.number(kChunksOption).value_or(chunks) : chunks);
  const auto best = rows::cheapest_shape(manifest, options, [&](const Shape& shape) {
    const Params params(variant, shape, chunks, held);
    return params.is_within_limits() ? lookup_cost(params.cut_into(tile_chunks(variant, options)))
                                     : HUGE_VAL;
  });
  if (!best) {
    fail(ErrorKind::kInput, variant.name,
         " cannot serve this database within a client's limits; split it");
  }
  return {variant, *best, chunks, held};
}

Params Params::parse(const Variant& variant, const v1::Manifest& manifest,
                     std::string_view parameters) {
  const auto message = parse_offer<v1::ChunkParameters>(variant.name, parameters);
  const uint32_t least = variant.is_cut ? 2 : 1;
  if (message.held() < least || message.held() > message.chunks() ||
      message.chunks() > (variant.is_cut ? kMaxParties : 1)) {
    refuse_offer(variant.name, concat("a party cannot hold ", message.held(), " of ",
                                      message.chunks(), " chunks"));
  }
  const Params params(variant, Shape::checked(variant.name, manifest, message.slots_per_row()),
                      message.chunks(), message.held());
  if (!params.is_within_limits()) {
    refuse_offer(variant.name, concat(params.rows(), " rows of ", format_size(params.row_bytes()),
                                      " are past the client's limits"));
  }
  return params;
}

std::string Params::serialize() const {
  v1::ChunkParameters message;
  message.set_slots_per_row(slots_per_row());
  message.set_chunks(chunks_);
  message.set_held(held_);
  return message.SerializeAsString();
}

uint32_t tile_chunks(const Variant& variant, const SchemeOptions& options) {
  const auto is_cut = [](std::string_view name) { return name == "cip" || name == "raid"; };
  return variant.is_cut || std::ranges::any_of(options.offered, is_cut)
             ? std::max(options.parties, 1U)
             : 1;
}

void write_key(ByteView seed, ByteSpan key) {
  Digest digest = sha256({bytes_of(std::string_view("blindfetch chunks")), seed});
  std::ranges::copy(digest, key.begin());
  wipe(digest.data(), digest.size());
}

}  // namespace blindfetch::chunks
