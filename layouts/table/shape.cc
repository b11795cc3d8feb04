#include "layouts/table/shape.h"

#include <bit>
#include <cmath>

#include "base/spool_reader.h"

namespace blindfetch::table {
namespace {

constexpr uint64_t kSmallestSlot = 256;

// Schemes fetch a row of about the square root of the database for the price of one slot, so wider
// slots than that save nothing.
uint64_t widest_slot(uint64_t record_bytes) {
  const auto root = static_cast<uint64_t>(std::sqrt(static_cast<double>(record_bytes)));
  return std::max(4 * kKiB, std::bit_floor(root));
}

Shape padded(uint64_t record_bytes, uint64_t slot_size, uint64_t percent, uint64_t check_bytes) {
  // Tiny slots are mostly overhead, and still need some free room to keep look-ups short.
  const uint64_t least =
      divide_up(record_bytes * (percent - 13), 100 * (slot_size - kSlotHeaderBytes - check_bytes));
  return {slot_size, std::max(least, divide_up(record_bytes * percent, 100 * slot_size)),
          check_bytes};
}

// Look-ups up to 64 KiB count as equal, so short rows never buy more padding.
double cost(const Shape& shape) {
  return static_cast<double>(std::max(64 * kKiB, shape.lookup_bytes())) *
         static_cast<double>(shape.slot_count() * shape.slot_size());
}

template <class Visit>
void for_each_group(const Grouped& grouped, uint64_t left_out_bytes, Visit visit) {
  for (SpoolReader reader(grouped.groups); reader.remaining() > 0;) {
    const auto group = load_le<Group>(reader.take(sizeof(Group)).data());
    if (group.bytes < left_out_bytes) visit(group);
  }
}

// Returns one list of candidates for each amount of padding. Many long values queue up behind each
// other, and then more room shortens every look-up by more than it adds to the scan.
std::vector<std::vector<Shape>> hashed_shapes(uint64_t record_bytes, uint64_t slot_size,
                                              uint64_t check_bytes) {
  const uint64_t overhead = kSlotHeaderBytes + check_bytes;
  std::vector<uint64_t> sizes{slot_size};
  if (slot_size == 0) {
    sizes.clear();
    for (uint64_t size = least_chosen_slot(kSmallestSlot, check_bytes);
         size <= widest_slot(record_bytes); size *= 2) {
      sizes.push_back(size);
    }
  }
  if (record_bytes + overhead <= sizes.back()) {
    const uint64_t snug = std::max<uint64_t>(record_bytes, 1) + overhead;
    return {{Shape(slot_size == 0 ? snug : slot_size, 1, check_bytes)}};
  }
  std::vector<std::vector<Shape>> candidates;
  for (const uint64_t percent : {125U, 160U, 200U}) {
    auto& shapes = candidates.emplace_back();
    for (const uint64_t size : sizes)
      shapes.push_back(padded(record_bytes, size, percent, check_bytes));
  }
  return candidates;
}

// A wider slot has a shorter catalog, and less room left over.
std::vector<Shape> packed_shapes(uint64_t record_bytes, uint64_t longest, uint64_t slot_size,
                                 uint64_t check_bytes) {
  constexpr uint64_t kStep = 2 * kKiB;
  const uint64_t least = longest + kSlotHeaderBytes + check_bytes;
  if (slot_size != 0)
    return slot_size < least ? std::vector<Shape>()
                             : std::vector{Shape::packed(slot_size, check_bytes)};
  std::vector<Shape> shapes;
  for (uint64_t size = round_up(std::max(least, record_bytes / kMaxPackedSlots), kStep);
       shapes.size() < 8; size = round_up(size + (size / 8), kStep)) {
    shapes.push_back(Shape::packed(size, check_bytes));
  }
  return shapes;
}

Price price_of(const Shape& shape, const BuildOptions& options) {
  v1::Manifest sizes;
  sizes.set_slot_size(shape.slot_size());
  sizes.set_slot_count(shape.slot_count());
  sizes.set_slots_per_lookup(shape.slots_per_lookup());
  sizes.set_lookups_per_key(options.search_words);
  if (shape.is_packed()) sizes.set_catalog_bytes((shape.slot_count() - 1) * sizeof(uint64_t));
  return options.price(sizes);
}

}  // namespace

PricedShape choose_shape(const Grouped& grouped, const BuildOptions& options, bool may_pack,
                         uint64_t left_out_bytes) {
  uint64_t record_bytes = 0;
  uint64_t longest = 0;
  for_each_group(grouped, left_out_bytes, [&](const Group& group) {
    record_bytes += group.bytes;
    longest = std::max(longest, group.bytes);
  });
  std::vector<std::vector<Shape>> candidates =
      hashed_shapes(record_bytes, options.slot_size, options.check_bytes);
  const size_t paddings = candidates.size();
  if (may_pack)
    candidates.push_back(
        packed_shapes(record_bytes, longest, options.slot_size, options.check_bytes));
  for_each_group(grouped, left_out_bytes, [&](const Group& group) {
    for (auto& shapes : candidates) {
      for (Shape& shape : shapes) shape.place(group);
    }
  });
  // For each padding, the fewest slots a look-up, in the smallest slots that manage it. That suits
  // every scheme, where the price knows only the default.
  std::vector<Shape> usual;
  for (const auto& shapes : std::span(candidates).first(paddings)) {
    usual.push_back(std::ranges::min(shapes, {}, &Shape::slots_per_lookup));
  }
  PricedShape best{std::ranges::min(usual, {}, cost)};
  if (!options.price) return best;
  best.price = price_of(best.shape, options);
  double least = 0.9 * best.price.score;
  for (const auto& shapes : candidates) {
    for (const Shape& shape : shapes) {
      if (shape.is_packed() &&
          (shape.slots_per_lookup() > 1 || shape.slot_count() > kMaxPackedSlots))
        continue;
      const Price price = price_of(shape, options);
      if (price.score >= least) continue;
      best = {shape, price};
      least = price.score;
    }
  }
  return best;
}

}  // namespace blindfetch::table
