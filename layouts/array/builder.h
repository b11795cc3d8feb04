// Packs records of one size into the slots of an array.
#pragma once

#include "layouts/array/reader.h"

namespace blindfetch::array {

// Writes records to a sink as they come. No record is split between slots.
class Builder {
 public:
  // With a `slot_size` of zero, a slot holds at least one record, and as many as fit 256 bytes; or
  // with a signature 2 KiB, or 1 KiB for a batch code. Throws kInput if either size is out of
  // range.
  Builder(uint64_t record_size, uint64_t slot_size, SlotSink sink,
          uint64_t check_bytes = kSlotCheckBytes, bool has_batch = false);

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
