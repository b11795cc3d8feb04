#include "layouts/sorted/pager.h"

#include <algorithm>

#include "layouts/table/cells.h"

namespace blindfetch::sorted {

bool Pager::add(std::span<const std::shared_ptr<const KeyRecords>> keys) {
  uint64_t bytes = 0;
  uint64_t records = 0;
  for (const auto& key : keys) {
    bytes += key->records.size();
    records += key->count;
  }
  const auto fits = [&] {
    return held_bytes_ + bytes <= limits_.capacity &&
           held_records_ + records <= limits_.most_records;
  };
  if (!fits()) {
    const size_t repeated = repeated_keys();
    if (held_.size() <= repeated) return false;
    end_slot();
    if (repeated == 0) {
      const std::string least = start_slot(held_.back()->start, keys[0]->start);
      std::erase_if(held_, [&](const auto& range) { return range->end < least; });
    } else {
      const auto first = held_.end() - static_cast<ptrdiff_t>(repeated);
      start_slot(first[-1]->start, first[0]->start);
      held_.erase(held_.begin(), first);
    }
    count_held();
    if (!fits()) return false;
  }
  held_.insert(held_.end(), keys.begin(), keys.end());
  held_bytes_ += bytes;
  held_records_ += records;
  return true;
}

// Returns how many of the last keys the next slot must start with.
size_t Pager::repeated_keys() const {
  size_t count = 0;
  for (uint64_t filling = 0; filling < limits_.keys_ahead && count < held_.size();) {
    filling += held_[held_.size() - ++count]->fills_page ? 1 : 0;
  }
  return count;
}

void Pager::end_slot() {
  ++slots_;
  if (!sink_) return;
  for (const auto& key : held_) sink_(key->records, false);
  pad_slot(sink_, limits_.capacity - held_bytes_);
}

// Returns the slot's least key. It is as short as can be, to keep the catalog small and show
// little.
std::string Pager::start_slot(std::string_view before, std::string_view first) {
  std::string least(first.begin(), std::ranges::mismatch(before, first).in2 + 1);
  Bytes cell;
  table::append_cell(cell, least);
  catalog_bytes_ += cell.size();
  if (sink_) append(catalog, cell);
  return least;
}

void Pager::count_held() {
  held_bytes_ = held_records_ = 0;
  for (const auto& key : held_) {
    held_bytes_ += key->records.size();
    held_records_ += key->count;
  }
}

}  // namespace blindfetch::sorted
