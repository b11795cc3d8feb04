// Chooses a table's slot size and slot count by trying several on the real keys.
#pragma once

#include <algorithm>

#include "base/spool.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {

// All the records of one key.
struct Group {
  uint64_t hash;
  uint64_t bytes;
};

// Places groups, in order of hash, and tracks what a look-up must then read.
class Shape {
 public:
  Shape(uint64_t slot_size, uint64_t home_slots) : slot_size_(slot_size), home_slots_(home_slots) {}

  // Where the group starts, counting the slots' capacity only.
  uint64_t place(const Group& group) {
    const uint64_t home = home_slot(group.hash, home_slots_) * capacity();
    const uint64_t start = std::max(end_, home);
    end_ = start + group.bytes;
    reach_ = std::max(reach_, end_ - home);
    return start;
  }

  uint64_t slot_size() const { return slot_size_; }
  uint64_t capacity() const { return slot_size_ - kSlotOverhead; }
  uint64_t home_slots() const { return home_slots_; }
  uint64_t slot_count() const { return std::max(home_slots_, divide_up(end_, capacity())); }
  uint64_t slots_per_lookup() const { return divide_up(reach_, capacity()); }

 private:
  uint64_t slot_size_;
  uint64_t home_slots_;
  uint64_t end_ = 0;
  uint64_t reach_ = 1;
};

// `groups` holds a Group for each key, in order of hash. A `slot_size` of zero leaves it free. The
// result has every group placed.
Shape choose_shape(const Spool& groups, uint64_t record_bytes, uint64_t slot_size);

}  // namespace blindfetch::table
