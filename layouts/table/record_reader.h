// Finds where records start and end in a table's slots.
#pragma once

#include <algorithm>

#include "layouts/table/reader.h"

namespace blindfetch::table {

// Reads the whole records in some consecutive slots. It fails unless every slot's header agrees
// with where the records lie, so reading from any later slot would give the same records.
class RecordReader {
 public:
  explicit RecordReader(size_t capacity) : capacity_(capacity) {}

  // Takes the contents of the next whole slots. Earlier cells are no longer valid.
  void add(ByteView contents) {
    const size_t finished = std::min(next_ / capacity_, checked_);
    stream_.erase(stream_.begin(), stream_.begin() + static_cast<ptrdiff_t>(finished * capacity_));
    firsts_.erase(firsts_.begin(), firsts_.begin() + static_cast<ptrdiff_t>(finished));
    next_ -= finished * capacity_;
    checked_ -= finished;
    for (; !contents.empty(); contents = contents.subspan(kSlotHeaderBytes + capacity_)) {
      const size_t first = firsts_.emplace_back(load_le<uint32_t>(contents.data()));
      if (first > capacity_) malformed();
      if (!has_started_) {
        next_ += first;
        ++checked_;
        has_started_ = first < capacity_;
      }
      append(stream_, contents.subspan(kSlotHeaderBytes, capacity_));
    }
  }

  // Fills `cells`. False at the end, or at a record that runs on past it.
  bool next(std::span<std::string_view> cells) {
    while (next_ < stream_.size() && stream_[next_] == 0) {
      next_ = ((next_ / capacity_) + 1) * capacity_;
    }
    const size_t start = next_;
    check_headers(start);
    for (std::string_view& cell : cells) {
      const std::optional<std::string_view> taken = take_cell(stream_, next_);
      if (!taken) {
        next_ = start;
        check_headers(stream_.size());
        return false;
      }
      cell = *taken;
    }
    return true;
  }

 private:
  // Checks the remaining headers, given that the next record starts no earlier than `position`.
  void check_headers(size_t position) {
    for (; checked_ < firsts_.size() && checked_ * capacity_ <= position; ++checked_) {
      if (firsts_[checked_] != std::min(position - (checked_ * capacity_), capacity_)) malformed();
    }
  }

  size_t capacity_;
  Bytes stream_;
  std::vector<uint32_t> firsts_;  // each slot's header
  size_t checked_ = 0;            // of those
  size_t next_ = 0;
  bool has_started_ = false;
};

}  // namespace blindfetch::table
