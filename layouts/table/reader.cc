#include "layouts/table/reader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/json_key.h"
#include "layouts/keys/key_format.h"
#include "layouts/keys/words.h"
#include "proto/sha256.h"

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

  std::string key_fault(std::string_view key) const override { return format_->fault(key); }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const override {
    const uint64_t most = most_records(details_);
    std::string last_key;
    uint64_t repeats = 0;
    for_each_record(contents, [&](std::string_view key, std::span<const std::string_view> cells) {
      if (!std::ranges::all_of(cells, is_utf8)) malformed();
      // It is printed as it is. Under a key, finding the key has parsed it already.
      if (json_ && keywords_ && !is_marker(key, cells) &&
          !find_json_texts(cells[1], &details_.key_column()).fault.empty()) {
        malformed();
      }
      if (key != last_key) {
        last_key = key;
        repeats = 0;
      }
      if (++repeats <= most) return;
      fail(ErrorKind::kVerification,
           "the server sent a key whose answer is past a client's limits; do not retry");
    });
  }

  // A key's records lie together, and no others have been counted.
  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const std::string wanted = format_->require(key);
    Answer answer;
    bool is_past = false;
    for_each_record(contents, [&](std::string_view found, std::span<const std::string_view> cells) {
      is_past = is_past || (answer.found && found != wanted);
      if (is_past || found != wanted) return;
      answer.found = true;
      if (is_marker(found, cells)) {
        answer.too_many =
            std::max<uint64_t>(1, from_decimal(cells[0].substr(found.size() + 1)).value_or(0));
        return;
      }
      cells = cells.last(cell_count(details_));
      answer.records.emplace_back(cells.begin(), cells.end());
    });
    if (keywords_ && !answer.found && is_phrase(wanted)) {
      answer.unfit = concat(quote(key), " is more than ", kMostJoinedWords,
                            " words, and may lie within a longer text; ask for fewer");
    }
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
  // Returns whether a record stands in for those of a word that has too many.
  bool is_marker(std::string_view key, std::span<const std::string_view> cells) const {
    return keywords_ && cells[0].size() > key.size();
  }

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

uint64_t most_records(const v1::TableLayout& schema) {
  uint64_t name_bytes = 1;
  for (const std::string& name : schema.columns()) name_bytes += name.size();
  return std::min(kMaxAnswerNameBytes / name_bytes,
                  kMaxAnswerCells / std::max<size_t>(1, cell_count(schema)));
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
