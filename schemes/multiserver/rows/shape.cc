#include "schemes/multiserver/rows/shape.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace blindfetch::rows {

// The worst-placed look-up starts at the last slot of a row.
Shape::Shape(const v1::Manifest& manifest, uint64_t slots_per_row)
    : slots_per_row_(slots_per_row),
      rows_(divide_up(manifest.slot_count(), slots_per_row)),
      row_bytes_(slots_per_row * manifest.slot_size()),
      rows_per_lookup_(
          std::min(rows_, 1 + divide_up(manifest.slots_per_lookup() - 1, slots_per_row))) {}

Shape Shape::checked(std::string_view scheme, const v1::Manifest& manifest,
                     uint64_t slots_per_row) {
  if (slots_per_row == 0 || slots_per_row > manifest.slot_count()) {
    refuse_offer(scheme, concat("a row cannot hold ", slots_per_row, " of ", manifest.slot_count(),
                                " slots"));
  }
  return {manifest, slots_per_row};
}

uint64_t Shape::first_row(uint64_t first_slot) const {
  return std::min(first_slot / slots_per_row_, rows_ - rows_per_lookup_);
}

std::optional<Shape> cheapest_shape(const v1::Manifest& manifest, const SchemeOptions& options,
                                    const std::function<double(const Shape&)>& cost) {
  std::optional<Shape> best;
  double least = HUGE_VAL;
  const auto consider = [&](uint64_t slots_per_row) {
    const Shape shape(manifest, slots_per_row);
    if (const double its = cost(shape); its < least) {
      best = shape;
      least = its;
    }
  };
  const bool is_free = !options.has(kSlotsPerRowOption);
  for (uint64_t slots = 1; is_free && slots < manifest.slot_count(); slots += 1 + (slots / 256)) {
    consider(slots);
  }
  consider(options.number(kSlotsPerRowOption).value_or(manifest.slot_count()));
  return best;
}

size_t queries_per_message(uint64_t query_bytes) {
  return std::clamp<uint64_t>(4 * kMiB / query_bytes, 1, 32);
}

size_t window(uint64_t query_bytes) {
  return std::clamp<uint64_t>(32 * kMiB / query_bytes, 2, 128) / queries_per_message(query_bytes);
}

void require_whole_queries(std::string_view scheme, uint64_t message_bytes, uint64_t query_bytes) {
  if (message_bytes > 0 && message_bytes % query_bytes == 0) return;
  fail(ErrorKind::kInput, "malformed query: ", message_bytes, " bytes is not a multiple of the ",
       query_bytes, " in a ", scheme, " query");
}

}  // namespace blindfetch::rows
