// Chooses slots for a batch code, which needs every key's records to lie within their home slot.
#pragma once

#include "layouts/table/shape.h"

namespace blindfetch::table {

// The size of a slot, and how many slots can be a key's home.
struct SlotShape {
  uint64_t slot_size;
  uint64_t home_slots;
};

// What a layout and its user ask of the slots.
struct BatchRules {
  uint64_t keys;                           // of the batch code
  uint64_t slot_size;                      // zero to choose
  uint64_t most_slot_size;                 // a power of two
  uint64_t slot_overhead;                  // the bytes of a slot that hold no records
  uint64_t check_bytes = kSlotCheckBytes;  // of those
};

// Returns a shape in which no home overflows, with the fewest slots that do it among counts about
// 2% apart. `groups` holds a Group for each key, in order of hash, and is read once for each slot
// size that is tried. Throws kInput if the slots would need too much padding.
SlotShape choose_batch_shape(const Spool& groups, const BatchRules& rules);

}  // namespace blindfetch::table
