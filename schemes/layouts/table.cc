#include "schemes/layouts/table.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "proto/sha256.h"
#include "schemes/layouts/json_key.h"
#include "schemes/layouts/key_format.h"

namespace blindfetch::table {
namespace {

[[noreturn]] void malformed() {
  fail(ErrorKind::kVerification, "the server sent a malformed record; do not trust this server");
}

// Moves `next` past a cell. Nothing if the bytes end first.
std::optional<std::string_view> take_cell(ByteView bytes, size_t& next) {
  uint64_t value = 0;
  for (uint32_t shift = 0; next < bytes.size(); shift += 7) {
    const uint8_t byte = bytes[next++];
    if (byte == 0 || shift > 28) malformed();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte >= 0x80) continue;
    if (value - 1 > bytes.size() - next) break;
    return text_of(bytes).substr(std::exchange(next, next + value - 1), value - 1);
  }
  return std::nullopt;
}

// Reads the whole records in some consecutive slots.
class RecordReader {
 public:
  explicit RecordReader(size_t capacity) : capacity_(capacity) {}

  // The contents of the next whole slots. Earlier cells are no longer valid.
  void add(ByteView contents) {
    const size_t finished = next_ / capacity_ * capacity_;
    stream_.erase(stream_.begin(), stream_.begin() + static_cast<ptrdiff_t>(finished));
    next_ -= finished;
    for (; !contents.empty(); contents = contents.subspan(kSlotHeaderBytes + capacity_)) {
      const size_t first = load_le<uint32_t>(contents.data());
      if (first > capacity_) malformed();
      if (next_ == stream_.size()) next_ += first;
      append(stream_, contents.subspan(kSlotHeaderBytes, capacity_));
    }
  }

  // Fills `cells`. False at the end, or at a record that runs on past it.
  bool next(std::span<std::string_view> cells) {
    while (next_ < stream_.size() && stream_[next_] == 0) {
      next_ = ((next_ / capacity_) + 1) * capacity_;
    }
    const size_t start = next_;
    for (std::string_view& cell : cells) {
      const std::optional<std::string_view> taken = take_cell(stream_, next_);
      if (!taken) {
        next_ = start;
        return false;
      }
      cell = *taken;
    }
    return true;
  }

 private:
  size_t capacity_;
  Bytes stream_;
  size_t next_ = 0;
};

class Table final : public Layout {
 public:
  explicit Table(const v1::Manifest& manifest)
      : details_(manifest.table()),
        format_(find_key_format(manifest.key_format())),
        json_(details_.record_format() == kJson),
        keywords_(manifest.key_format() == kWordFormat),
        capacity_(manifest.slot_size() - kSlotOverhead),
        last_start_(manifest.slot_count() - manifest.slots_per_lookup()) {
    if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
    if (format_ == nullptr) refuse_unknown("key format", manifest.key_format());
    if (!json_ && details_.record_format() != kCells) {
      refuse_unknown("record format", details_.record_format());
    }
    const auto key = std::ranges::find(details_.columns(), details_.key_column());
    if (!json_ && key == details_.columns().end()) refuse_inconsistent("it has no key column");
    key_cell_ = json_ || keywords_ ? 0 : static_cast<size_t>(key - details_.columns().begin());
    if (manifest.slot_size() <= kSlotOverhead || details_.home_slots() == 0 ||
        details_.home_slots() > manifest.slot_count()) {
      refuse_inconsistent("its keys have no slots");
    }
    if (lookup_bytes(manifest) > kMaxHeldBytes) refuse_inconsistent("its look-ups are too large");
  }

  uint64_t locate(std::string_view key) const override {
    const uint64_t hash = hash_key(format_->normalize(key).value_or(""));
    return std::min(home_slot(hash, details_.home_slots()), last_start_);
  }

  void check_key(std::string_view key) const override { format_->require(key); }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const std::string wanted = format_->require(key);
    Answer answer;
    for_each_record(contents, [&](std::string_view found, std::span<const std::string_view> cells) {
      if (found != wanted) return;
      if (!std::ranges::all_of(cells, is_utf8)) malformed();
      if (keywords_ && cells[0].size() > found.size()) {
        answer.too_many = from_decimal(cells[0].substr(found.size() + 1)).value_or(0);
        return;
      }
      cells = cells.last(cell_count(details_));
      // It is printed as it is.
      if (json_ && !find_json_texts(cells[0], &details_.key_column()).fault.empty()) malformed();
      answer.records.emplace_back(cells.begin(), cells.end());
    });
    answer.found = !answer.records.empty() || answer.too_many > 0;
    return answer;
  }

  void for_each_record(const ByteSource& contents, const RecordVisitor& visit) const {
    std::vector<std::string_view> cells(cell_count(details_) + (keywords_ ? 1 : 0));
    RecordReader reader(capacity_);
    const auto take = [&](ByteView slots) {
      for (reader.add(slots); reader.next(cells);) {
        const std::optional<std::string> key = key_of(cells[key_cell_]);
        if (!key) malformed();
        visit(*key, cells);
      }
    };
    contents.for_each_piece(take, round_up(kMiB, kSlotHeaderBytes + capacity_));
  }

 private:
  std::optional<std::string> key_of(std::string_view cell) const {
    if (keywords_) return std::string(cell.substr(0, cell.find(' ')));
    if (!json_) return format_->normalize(cell);
    const JsonKey key = find_json_key(cell, &details_.key_column());
    if (!key.fault.empty()) malformed();
    return format_->normalize(key.text);
  }

  v1::TableLayout details_;
  const KeyFormat* format_;
  bool json_;
  bool keywords_;
  size_t key_cell_;
  uint64_t capacity_;
  uint64_t last_start_;
};

}  // namespace

uint64_t hash_key(std::string_view key) {
  return load_le<uint64_t>(sha256({bytes_of(key)}).data());
}

void append_cell(Bytes& record, std::string_view cell) {
  append_varint(record, cell.size() + 1);
  append(record, bytes_of(cell));
}

Record read_cells(ByteView record) {
  Record cells;
  for (size_t next = 0; next < record.size();) {
    const std::optional<std::string_view> cell = take_cell(record, next);
    if (!cell) malformed();
    cells.emplace_back(*cell);
  }
  return cells;
}

size_t cell_count(const v1::TableLayout& schema) {
  return schema.record_format() == kJson ? 1 : static_cast<size_t>(schema.columns_size());
}

Column::Column(const v1::TableLayout& schema, std::string name)
    : name_(std::move(name)),
      json_(schema.record_format() == kJson),
      index_(static_cast<size_t>(std::ranges::find(schema.columns(), name_) -
                                 schema.columns().begin())) {}

std::vector<std::string> Column::texts(std::span<const std::string> cells) const {
  if (json_) {
    JsonTexts found = find_json_texts(cells[0], name_.empty() ? nullptr : &name_);
    if (!found.fault.empty()) malformed();
    return std::move(found.texts);
  }
  if (name_.empty()) return {cells.begin(), cells.end()};
  return {index_ < cells.size() ? cells[index_] : ""};
}

void for_each_record(const v1::Manifest& manifest, const ByteSource& contents,
                     const RecordVisitor& visit) {
  Table(manifest).for_each_record(contents, visit);
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<Table>(manifest);
}

}  // namespace blindfetch::table
