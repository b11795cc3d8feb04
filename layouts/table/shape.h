// Chooses a table's slot size and slot count by trying several on the real keys.
#pragma once

#include <algorithm>

#include "layouts/table/grouper.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {

// Places groups, in order of hash, and tracks what a look-up must then read.
class Shape {
 public:
  // The first `home_slots` slots are those that can be a key's home.
  Shape(uint64_t slot_size, uint64_t home_slots, uint64_t check_bytes)
      : slot_size_(slot_size), home_slots_(home_slots), check_bytes_(check_bytes) {}

  // Returns the shape of a packed table, whose slots must each have room for any group.
  static Shape packed(uint64_t slot_size, uint64_t check_bytes) {
    return {slot_size, 0, check_bytes};
  }

  // Returns the same shape with nothing placed.
  Shape emptied() const { return {slot_size_, home_slots_, check_bytes_}; }

  // Places the next group, and returns the offset where it starts, counting only slots' capacity.
  uint64_t place(const Group& group) {
    const uint64_t home =
        is_packed() ? packed_home(group) : home_slot(group.hash, home_slots_) * capacity();
    const uint64_t start = std::max(end_, home);
    end_ = start + group.bytes;
    reach_ = std::max(reach_, end_ - home);
    last_hash_ = group.hash;
    return start;
  }

  // These return the dimensions for the groups placed so far. A slot's capacity is the bytes that
  // it has for records.
  bool is_packed() const { return home_slots_ == 0; }
  uint64_t slot_size() const { return slot_size_; }
  uint64_t capacity() const { return slot_size_ - kSlotHeaderBytes - check_bytes_; }
  uint64_t home_slots() const { return is_packed() ? slot_count() : home_slots_; }
  uint64_t slot_count() const {
    return std::max({uint64_t{1}, home_slots_, divide_up(end_, capacity())});
  }
  uint64_t slots_per_lookup() const { return divide_up(reach_, capacity()); }
  uint64_t lookup_bytes() const { return slots_per_lookup() * slot_size_; }

 private:
  // Two keys with one hash have one home, so such a group may run on into a second slot.
  uint64_t packed_home(const Group& group) const {
    const uint64_t current = end_ == 0 ? 0 : (end_ - 1) / capacity() * capacity();
    const bool stays = end_ + group.bytes <= current + capacity() || group.hash == last_hash_;
    return stays ? current : current + capacity();
  }

  uint64_t slot_size_;
  uint64_t home_slots_;  // zero if it is packed
  uint64_t check_bytes_;
  uint64_t end_ = 0;
  uint64_t reach_ = 1;
  uint64_t last_hash_ = 0;
};

// A shape with every group placed, and the price of a look-up in it.
struct PricedShape {
  Shape shape;
  Price price{};
};

// Returns the usual shape for these records, or another where the options' price is clearly lower
// for it. Groups of `left_out_bytes` or more are passed over.
PricedShape choose_shape(const Grouped& grouped, const BuildOptions& options, bool may_pack = false,
                         uint64_t left_out_bytes = UINT64_MAX);

}  // namespace blindfetch::table
