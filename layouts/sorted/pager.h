// Cuts sorted records into slots, each of which answers all the look-ups that fall to it.
#pragma once

#include <deque>

#include "layouts/layout.h"

namespace blindfetch::sorted {

// The records of one key, or of one range.
struct KeyRecords {
  std::string start;  // the key, or the range's first point
  std::string end;    // the range's last point
  Bytes records;
  uint64_t count;
  bool fills_page = true;  // whether it stands for a key that a page would show
};

// What one slot holds, and what it must repeat of its neighbours.
struct PagerLimits {
  uint64_t capacity;
  uint64_t most_records;
  uint64_t keys_ahead;  // that fill a page, after its own; zero for ranges
  uint64_t check_bytes;
};

class Pager {
 public:
  // With no sink, it only counts.
  explicit Pager(const PagerLimits& limits, SlotSink sink = nullptr)
      : limits_(limits), sink_(std::move(sink)) {}

  // Takes all the keys or ranges that have the next start. Returns false, and is of no more use, if
  // a slot cannot hold what one look-up needs.
  bool add(std::span<const std::shared_ptr<const KeyRecords>> keys);

  // Ends the last slot.
  void finish() { end_slot(); }

  // These return the results so far.
  uint64_t slot_size() const { return limits_.capacity + limits_.check_bytes; }
  uint64_t slots() const { return slots_; }
  uint64_t catalog_bytes() const { return catalog_bytes_; }

  Bytes catalog;  // kept only with a sink

 private:
  void end_slot();
  std::string start_slot(std::string_view before, std::string_view first);
  void count_held();
  size_t repeated_keys() const;

  PagerLimits limits_;
  SlotSink sink_;
  std::deque<std::shared_ptr<const KeyRecords>> held_;
  uint64_t held_bytes_ = 0;
  uint64_t held_records_ = 0;
  uint64_t slots_ = 0;
  uint64_t catalog_bytes_ = 0;
};

}  // namespace blindfetch::sorted
