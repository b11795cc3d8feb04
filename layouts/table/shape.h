// Chooses a table's slot size and slot count by trying several on the real keys.
#pragma once

#include <algorithm>

#include "base/spool.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {

// All the records of one key: the key's hash, and their total size.
struct Group {
  uint64_t hash;
  uint64_t bytes;
};

// Places groups, in order of hash, and tracks what a look-up must then read.
class Shape {
 public:
  // The first `home_slots` slots are those that can be a key's home.
  Shape(uint64_t slot_size, uint64_t home_slots) : slot_size_(slot_size), home_slots_(home_slots) {}

  // Places the next group, and returns the offset where it starts, counting only slots' capacity.
  uint64_t place(const Group& group) {
    const uint64_t home = home_slot(group.hash, home_slots_) * capacity();
    const uint64_t start = std::max(end_, home);
    end_ = start + group.bytes;
    reach_ = std::max(reach_, end_ - home);
    return start;
  }

  // These return the dimensions for the groups placed so far. A slot's capacity is the bytes that
  // it has for records.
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

// Returns the cheapest of the shapes tried, with every group placed. `groups` holds a Group for
// each key, in order of hash, and `record_bytes` is their total size. With a `slot_size` of zero,
// several sizes are tried.
Shape choose_shape(const Spool& groups, uint64_t record_bytes, uint64_t slot_size);

}  // namespace blindfetch::table
