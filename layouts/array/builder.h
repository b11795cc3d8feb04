// Packs records of one size into the slots of an array.
#pragma once

#include "layouts/array/reader.h"

namespace blindfetch::array {

// Writes records to a sink as they come. No record is split between slots.
class Builder {
 public:
  // With a `slot_size` of zero, a slot holds as many records as fit 256 bytes, or 2 KiB with a
  // signature, and at least one. Throws kInput if either size is out of range.
  Builder(uint64_t record_size, uint64_t slot_size, SlotSink sink,
          uint64_t check_bytes = kSlotCheckBytes);

  // Takes the next bytes of the records, which lie end to end and may be cut anywhere.
  void add(ByteView bytes);
  // Ends the last slot, and returns the layout's part of the manifest. Throws kInput if the bytes
  // were not a whole number of records.
  v1::Manifest finish();

 private:
  void end_slot();

  uint64_t record_size_;
  SlotSink sink_;
  uint64_t contents_size_;
  size_t capacity_;
  size_t used_ = 0;
  uint64_t total_ = 0;
};

}  // namespace blindfetch::array
