// Packs records of one size into the slots of an array.
#pragma once

#include "layouts/array/reader.h"

namespace blindfetch::array {

class Builder {
 public:
  // With a `slot_size` of zero, a slot holds as many records as fit 256 bytes, and at least one.
  Builder(uint64_t record_size, uint64_t slot_size, SlotSink sink);

  // The records end to end, cut anywhere.
  void add(ByteView bytes);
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
