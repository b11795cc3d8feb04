#include "layouts/table/slot_reader.h"

#include <algorithm>

#include "layouts/table/frames.h"
#include "layouts/table/reader.h"
#include "layouts/table/record_reader.h"

namespace blindfetch::table {

SlotReader::SlotReader(const v1::Manifest& manifest)
    : manifest_(manifest),
      stored_(manifest),
      capacity_(contents_bytes(manifest) - kSlotHeaderBytes) {
  const v1::TableLayout& schema = manifest.table();
  if (manifest.key_format() == kRangeFormat) refuse_unknown("key format", kRangeFormat);
  if (manifest.has_hiding()) {
    hidden_.emplace(manifest);
    return;
  }
  if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
  if (!schema.compression().empty() && schema.compression() != kZstd) {
    refuse_unknown("compression", schema.compression());
  }
  if (contents_bytes(manifest) <= kSlotHeaderBytes || schema.home_slots() == 0 ||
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

void SlotReader::set_outputs(const std::shared_ptr<const hiding::Outputs>& outputs) {
  if (hidden_) hidden_->set_outputs(outputs);
}

uint64_t SlotReader::locate(std::string_view key) const {
  if (hidden_) return hidden_->locate(hiding::input_of(bytes_of(key)));
  const uint64_t hash = hash_key(key);
  // Every hash of a catalog is compared, so that no address depends on the key.
  uint64_t home =
      manifest_.catalog_bytes() == 0 ? home_slot(hash, manifest_.table().home_slots()) : 0;
  for (const uint64_t first : first_hashes_) home += static_cast<uint64_t>(first <= hash);
  return std::min(home, manifest_.slot_count() - manifest_.slots_per_lookup());
}

void SlotReader::check_slots(const ByteSource& contents) const {
  if (hidden_) {
    hidden_->check_slots(contents);
    return;
  }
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
  if (hidden_) return;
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

// They are checked here, since `check_slots` could not read them.
void SlotReader::for_each_hidden_record(std::string_view key, ByteView records,
                                        const std::function<void(StoredCells)>& visit) const {
  const uint64_t most = most_records(manifest_.table());
  std::vector<std::string_view> cells(stored_.width());
  uint64_t count = 0;
  for (size_t next = 0; next < records.size();) {
    take_record(records, next, cells);
    if (stored_.key_of(cells) != key) malformed();
    stored_.check(cells);
    require_answerable(++count, most);
    visit(cells);
  }
}

// A key's records lie together, and no others have been counted.
void SlotReader::for_each_record_of(std::string_view key, const ByteSource& contents,
                                    const std::function<void(StoredCells)>& visit) const {
  if (hidden_) {
    const std::optional<Bytes> records = hidden_->find(hiding::input_of(bytes_of(key)), contents);
    if (records) for_each_hidden_record(key, *records, visit);
    return;
  }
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
