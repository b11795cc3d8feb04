#include "layouts/table/slot_writer.h"

#include "base/progress.h"

namespace blindfetch::table {
namespace {

class SlotWriter {
 public:
  SlotWriter(uint64_t capacity, const SlotSink& sink) : capacity_(capacity), sink_(sink) {
    reset();
  }

  // `position` is the end of the last record, or the start of a later slot.
  void skip_to(uint64_t position) {
    while (slots_ < position / capacity_) flush();
  }

  void write(ByteView record) {
    const auto here = static_cast<uint32_t>(slot_.size() - kSlotHeaderBytes);
    store_le(slot_.data(), std::min(here, load_le<uint32_t>(slot_.data())));
    while (!record.empty()) {
      const size_t size = std::min(record.size(), kSlotHeaderBytes + capacity_ - slot_.size());
      append(slot_, record.first(size));
      record = record.subspan(size);
      if (slot_.size() == kSlotHeaderBytes + capacity_) flush();
    }
  }

 private:
  void reset() {
    slot_.clear();
    append_le(slot_, static_cast<uint32_t>(capacity_));
  }

  void flush() {
    slot_.resize(kSlotHeaderBytes + capacity_);
    sink_(slot_, true);
    ++slots_;
    reset();
  }

  uint64_t capacity_;
  const SlotSink& sink_;
  Bytes slot_;
  uint64_t slots_ = 0;
};

}  // namespace

Bytes write_slots(const Grouped& grouped, size_t width, const Shape& chosen, const SlotSink& sink) {
  Progress progress("writing", grouped.records.size());
  Shape shape = chosen.emptied();
  SlotWriter writer(shape.capacity(), sink);
  Bytes catalog;
  std::vector<std::string_view> cells(width);
  grouped.for_each([&](const Group& group, ByteView records) {
    const uint64_t start = shape.place(group);
    if (shape.is_packed() && start > 0 && start % shape.capacity() == 0)
      append_le(catalog, group.hash);
    writer.skip_to(start);
    for (size_t next = 0; next < records.size();) {
      const size_t first = next;
      take_record(records, next, cells);
      writer.write(records.subspan(first, next - first));
    }
    progress.advance(group.bytes);
  });
  writer.skip_to(shape.slot_count() * shape.capacity());
  return catalog;
}

}  // namespace blindfetch::table
