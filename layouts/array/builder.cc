#include "layouts/array/builder.h"

#include <algorithm>

#include "base/error.h"

namespace blindfetch::array {

Builder::Builder(uint64_t record_size, uint64_t slot_size, SlotSink sink, uint64_t check_bytes,
                 bool has_batch)
    : record_size_(record_size), sink_(std::move(sink)) {
  if (record_size == 0 || record_size > kMaxLookupBytes - check_bytes) {
    fail(ErrorKind::kInput, "--record-size must be from 1 to ", kMaxLookupBytes - check_bytes);
  }
  if (slot_size == 0) {
    const uint64_t usual = least_chosen_slot(256 + kSlotCheckBytes, check_bytes);
    const uint64_t room =
        (has_batch ? std::min(usual, kLeastSignedBatchSlot) : usual) - check_bytes;
    slot_size = (std::max<uint64_t>(1, room / record_size) * record_size) + check_bytes;
  }
  if (slot_size < record_size + check_bytes || slot_size > kMaxLookupBytes) {
    fail(ErrorKind::kInput, "--slot-size must be from ", record_size + check_bytes,
         " (a record and ", check_bytes, " check bytes) to ", format_size(kMaxLookupBytes));
  }
  contents_size_ = slot_size - check_bytes;
  capacity_ = contents_size_ / record_size * record_size;
}

void Builder::add(ByteView bytes) {
  total_ += bytes.size();
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), capacity_ - used_);
    sink_(bytes.first(size), false);
    bytes = bytes.subspan(size);
    used_ += size;
    if (used_ == capacity_) end_slot();
  }
}

void Builder::end_slot() {
  pad_slot(sink_, contents_size_ - used_);
  used_ = 0;
}

v1::Manifest Builder::finish() {
  if (total_ % record_size_ != 0) {
    fail(ErrorKind::kInput, "the input has ", total_, " bytes, which is not a whole number of ",
         record_size_, "-byte records; check --record-size");
  }
  if (used_ > 0 || total_ == 0) end_slot();
  v1::Manifest manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_layout_revision(kRevision);
  manifest.set_key_format("index");
  manifest.set_slots_per_lookup(1);
  manifest.set_record_count(total_ / record_size_);
  manifest.mutable_array()->set_record_size(record_size_);
  return manifest;
}

}  // namespace blindfetch::array
