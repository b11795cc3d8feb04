#include "layouts/table/slot_reader.h"

#include <algorithm>

#include "layouts/table/frames.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {
namespace {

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

}  // namespace

SlotReader::SlotReader(const v1::Manifest& manifest)
    : manifest_(manifest), stored_(manifest), capacity_(manifest.slot_size() - kSlotOverhead) {
  const v1::TableLayout& schema = manifest.table();
  if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
  if (manifest.key_format() == kRangeFormat) refuse_unknown("key format", kRangeFormat);
  if (!schema.compression().empty() && schema.compression() != kZstd) {
    refuse_unknown("compression", schema.compression());
  }
  if (manifest.slot_size() <= kSlotOverhead || schema.home_slots() == 0 ||
      schema.home_slots() > manifest.slot_count()) {
    refuse_inconsistent("its keys have no slots");
  }
  if (lookup_bytes(manifest) > kMaxHeldBytes) refuse_inconsistent("its look-ups are too large");
  if (manifest.catalog_bytes() != 0 &&
      (manifest.slot_count() > kMaxPackedSlots ||
       manifest.catalog_bytes() != (manifest.slot_count() - 1) * sizeof(uint64_t))) {
    refuse_inconsistent("its catalog does not have a hash for each slot");
  }
}

void SlotReader::set_catalog(ByteView catalog) {
  if (!is_catalog_of(manifest_, catalog)) refuse_inconsistent("its catalog does not match it");
  first_hashes_.resize(catalog.size() / sizeof(uint64_t));
  std::ranges::copy(catalog, writable_bytes_of(first_hashes_).begin());
}

uint64_t SlotReader::locate(std::string_view key) const {
  const uint64_t hash = hash_key(key);
  // Every hash of a catalog is compared, so that no address depends on the key.
  uint64_t home =
      manifest_.catalog_bytes() == 0 ? home_slot(hash, manifest_.table().home_slots()) : 0;
  for (const uint64_t first : first_hashes_) home += static_cast<uint64_t>(first <= hash);
  return std::min(home, manifest_.slot_count() - manifest_.slots_per_lookup());
}

void SlotReader::check_slots(const ByteSource& contents) const {
  const uint64_t most = most_records(manifest_.table());
  std::string last_key;
  uint64_t repeats = 0;
  for_each_record(contents, [&](std::string_view key, StoredCells cells) {
    stored_.check(cells);
    if (key != last_key) {
      last_key = key;
      repeats = 0;
    }
    require_answerable(++repeats, most);
  });
}

void SlotReader::for_each_record(const ByteSource& contents, const RecordVisitor& visit) const {
  std::vector<std::string_view> cells(stored_.width());
  RecordReader reader(capacity_);
  FrameReader frames;
  std::optional<std::string> last_key;
  const auto take = [&](ByteView slots) {
    reader.add(slots);
    if (manifest_.table().compression().empty()) {
      while (reader.next(cells)) visit(stored_.key_of(cells), cells);
      return;
    }
    for (std::string_view frame; reader.next({&frame, 1});) {
      const ByteView records = frames.expand(bytes_of(frame));
      for (size_t next = 0; next < records.size();) {
        const bool starts_frame = next == 0;
        take_record(records, next, cells);
        std::string key = stored_.key_of(cells);
        // An answer is then no larger than a frame, which every client expands whatever its key.
        if (starts_frame && key == last_key) malformed();
        visit(key, cells);
        last_key = std::move(key);
      }
    }
  };
  contents.for_each_piece(take, round_up(kMiB, kSlotHeaderBytes + capacity_));
}

// A key's records lie together, and no others have been counted.
void SlotReader::for_each_record_of(std::string_view key, const ByteSource& contents,
                                    const std::function<void(StoredCells)>& visit) const {
  bool has_begun = false;
  bool is_past = false;
  for_each_record(contents, [&](std::string_view found, StoredCells cells) {
    is_past = is_past || (has_begun && found != key);
    if (is_past || found != key) return;
    has_begun = true;
    visit(cells);
  });
}

std::optional<std::vector<Record>> SlotReader::records_of(std::string_view key,
                                                          const ByteSource& contents) const {
  std::optional<std::vector<Record>> records;
  for_each_record_of(key, contents, [&](StoredCells cells) {
    stored_.add_to(records ? *records : records.emplace(), cells);
  });
  return records;
}

}  // namespace blindfetch::table
