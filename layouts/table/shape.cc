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

Shape padded(uint64_t record_bytes, uint64_t slot_size, uint64_t percent) {
  // Tiny slots are mostly overhead, and still need some free room to keep look-ups short.
  const uint64_t least =
      divide_up(record_bytes * (percent - 13), 100 * (slot_size - kSlotOverhead));
  return {slot_size, std::max(least, divide_up(record_bytes * percent, 100 * slot_size))};
}

uint64_t lookup_bytes(const Shape& shape) { return shape.slots_per_lookup() * shape.slot_size(); }

// Look-ups up to 64 KiB count as equal, so short rows never buy more padding.
double cost(const Shape& shape) {
  return static_cast<double>(std::max(64 * kKiB, lookup_bytes(shape))) *
         static_cast<double>(shape.slot_count() * shape.slot_size());
}

}  // namespace

Shape choose_shape(const Spool& groups, uint64_t record_bytes, uint64_t slot_size) {
  std::vector<uint64_t> sizes{slot_size};
  if (slot_size == 0) {
    sizes.clear();
    for (uint64_t size = kSmallestSlot; size <= widest_slot(record_bytes); size *= 2) {
      sizes.push_back(size);
    }
  }
  // One list of candidates for each amount of padding. Many long values queue up behind each
  // other, and then more room shortens every look-up by more than it adds to the scan.
  std::vector<std::vector<Shape>> candidates;
  if (record_bytes + kSlotOverhead <= sizes.back()) {
    const uint64_t snug = std::max<uint64_t>(record_bytes, 1) + kSlotOverhead;
    candidates.push_back({Shape(slot_size == 0 ? snug : slot_size, 1)});
  } else {
    for (const uint64_t percent : {125U, 160U, 200U}) {
      auto& shapes = candidates.emplace_back();
      for (const uint64_t size : sizes) shapes.push_back(padded(record_bytes, size, percent));
    }
  }
  for (SpoolReader reader(groups); reader.remaining() > 0;) {
    const auto group = load_le<Group>(reader.take(sizeof(Group)).data());
    for (auto& shapes : candidates) {
      for (Shape& shape : shapes) shape.place(group);
    }
  }
  // For each padding, the fewest slots a look-up, in the smallest slots that manage it.
  std::vector<Shape> best;
  best.reserve(candidates.size());
  for (const auto& shapes : candidates) {
    best.push_back(std::ranges::min(shapes, {}, &Shape::slots_per_lookup));
  }
  return std::ranges::min(best, {}, cost);
}

}  // namespace blindfetch::table
