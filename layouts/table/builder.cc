#include "layouts/table/builder.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/progress.h"
#include "base/spool_reader.h"
#include "base/text.h"
#include "layouts/keys/words.h"
#include "layouts/table/batch_shape.h"
#include "layouts/table/shape.h"

namespace blindfetch::table {
namespace {

// Added to an entry's line, these put a key's new records first, then its removals, and then the
// records of the earlier version.
constexpr uint64_t kRemoval = uint64_t{1} << 62U;
constexpr uint64_t kEarlier = uint64_t{1} << 63U;

[[noreturn]] void refuse_repeat(std::string_view key, uint64_t line, uint64_t first_line) {
  fail(ErrorKind::kInput, "line ", line, " repeats the key ", quote(key), " of line ", first_line,
       "; remove one, or choose --on-duplicate all, first or last");
}

[[noreturn]] void refuse_size(const std::string& what, uint64_t bytes, uint64_t most) {
  fail(ErrorKind::kInput, what, " has at least ", format_size(bytes), ", past --max-value ",
       format_size(most),
       "; every look-up costs as much as the largest, so trim it or raise the limit");
}

std::string name_key(std::string_view key, uint64_t line) {
  return concat("the key ", quote(key), " (line ", line, ')');
}

// Takes sorted entries, applies the duplicate policy, and spools what is kept.
class Grouper {
 public:
  Grouper(const BuildOptions& options, const v1::TableLayout& schema, const KeptSink& kept,
          Unfiled& unfiled)
      : groups(kMiB, options.scratch_folder),
        records(kMiB, options.scratch_folder),
        options_(options),
        cells_(cell_count(schema)),
        most_records_(most_records(schema)),
        kept_(kept),
        unfiled_(unfiled) {}

  void add(const Entry& entry) {
    if (!open_ || entry.hash != group_.hash || entry.key != key_) {
      close();
      open_ = true;
      group_ = {entry.hash, 0};
      key_ = entry.key;
      first_line_ = entry.line;
      had_earlier_ = false;
      held_.clear();
      held_count_ = 0;
    }
    if (entry.line < kRemoval) {
      add_new(entry);
    } else if (entry.line >= kEarlier) {
      had_earlier_ = true;
      if (first_line_ >= kEarlier) keep(entry.value);
    }
  }

  void close() {
    if (!std::exchange(open_, false)) return;
    if (first_line_ < kRemoval) {
      keep(latest_);
      check_size();
      ++(had_earlier_ ? counts.replaced : counts.added);
    } else if (first_line_ < kEarlier) {
      ++(had_earlier_ ? counts.removed : counts.absent);
      return;
    }
    records.append(held_);
    record_count += held_count_;
    record_bytes += group_.bytes;
    groups.append(bytes_of(std::array{group_}));
  }

  KeyCounts counts;
  Spool groups;
  Spool records;  // each is its size in 4 bytes, then itself
  uint64_t record_count = 0;
  uint64_t record_bytes = 0;

 private:
  void add_new(const Entry& entry) {
    if (entry.line != first_line_) {
      if (options_.on_duplicate == OnDuplicate::kFirst) return;
      if (options_.on_duplicate == OnDuplicate::kError)
        refuse_repeat(key_, entry.line, first_line_);
      if (options_.on_duplicate == OnDuplicate::kAll) keep(latest_);
    }
    latest_.assign(entry.value.begin(), entry.value.end());
  }

  void check_size() {
    if (group_.bytes <= options_.max_value && held_count_ <= most_records_) return;
    if (options_.key_format == kWordFormat) {
      mark_too_many();
      return;
    }
    if (group_.bytes > options_.max_value) {
      refuse_size(name_key(key_, first_line_), group_.bytes, options_.max_value);
    }
    fail(ErrorKind::kInput, name_key(key_, first_line_), " has ", held_count_,
         " records, and with these columns a client takes at most ", most_records_,
         "; shorten the columns' names, or trim it");
  }

  void mark_too_many() {
    if (++unfiled_.words <= 10) unfiled_.some_words.push_back(key_);
    Bytes marker;
    append_cell(marker, concat(key_, ' ', held_count_));
    for (size_t i = 0; i < cells_; ++i) append_cell(marker, "");
    held_.clear();
    hold(marker);
    held_count_ = 1;
    group_.bytes = marker.size();
  }

  void keep(ByteView record) {
    if (kept_) kept_(key_, record);
    group_.bytes += record.size();
    ++held_count_;
    if (group_.bytes <= options_.max_value || first_line_ >= kEarlier) hold(record);
  }

  void hold(ByteView record) {
    append_le(held_, static_cast<uint32_t>(record.size()));
    append(held_, record);
  }

  const BuildOptions& options_;
  size_t cells_;
  uint64_t most_records_;
  const KeptSink& kept_;
  Unfiled& unfiled_;
  Bytes held_;  // the open key's records
  uint64_t held_count_ = 0;
  bool open_ = false;
  bool had_earlier_ = false;
  Group group_{};
  std::string key_;
  uint64_t first_line_ = 0;
  Bytes latest_;
};

// Cuts the stream of records into slots.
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

void write_slots(const Grouper& sorted, const Shape& chosen, const SlotSink& sink) {
  Progress progress("writing", sorted.record_bytes);
  Shape shape(chosen.slot_size(), chosen.home_slots());
  SlotWriter writer(shape.capacity(), sink);
  SpoolReader records(sorted.records);
  for (SpoolReader groups(sorted.groups); groups.remaining() > 0;) {
    const auto group = load_le<Group>(groups.take(sizeof(Group)).data());
    writer.skip_to(shape.place(group));
    for (uint64_t left = group.bytes; left > 0;) {
      const auto size = load_le<uint32_t>(records.take(sizeof(uint32_t)).data());
      writer.write(records.take(size));
      left -= size;
    }
    progress.advance(group.bytes);
  }
  writer.skip_to(shape.slot_count() * shape.capacity());
}

Shape shape_for(const Grouper& sorted, const BuildOptions& options) {
  if (options.batch_keys == 0) {
    return choose_shape(sorted.groups, sorted.record_bytes, options.slot_size);
  }
  const SlotShape chosen = choose_batch_shape(
      sorted.groups, {options.batch_keys, options.slot_size, kMaxHeldBytes, kSlotOverhead});
  // No group leaves its home, so placing them would change none of the dimensions.
  return {chosen.slot_size, chosen.home_slots};
}

}  // namespace

void BuildOptions::save_rules(v1::TableLayout& schema) const {
  if (on_duplicate != OnDuplicate::kAll) {
    schema.set_on_duplicate(kOnDuplicateNames.at(static_cast<size_t>(on_duplicate)));
  }
  if (max_value != kDefaultMaxValue) schema.set_max_value(max_value);
}

OnDuplicate on_duplicate_named(std::string_view name) {
  const auto* found = std::ranges::find(kOnDuplicateNames, name.empty() ? "all" : name);
  if (found == kOnDuplicateNames.end()) refuse_unknown("rule for duplicates", name);
  return static_cast<OnDuplicate>(found - kOnDuplicateNames.begin());
}

Builder::Builder(BuildOptions options, v1::TableLayout schema)
    : options_(std::move(options)),
      schema_(std::move(schema)),
      format_(find_key_format(options_.key_format)),
      words_(schema_, schema_.key_column()),
      sorter_(options_.sort_memory, options_.scratch_folder) {
  if (format_ == nullptr) {
    fail(ErrorKind::kInput, "unknown key format ", quote(options_.key_format), "; choose from ",
         join(key_format_names()));
  }
  constexpr uint64_t kLeast = 16;
  if (options_.slot_size != 0 &&
      (options_.slot_size < kLeast || options_.slot_size > kMaxHeldBytes)) {
    fail(ErrorKind::kInput, "--slot-size for a table must be from ", kLeast, " to ",
         format_size(kMaxHeldBytes));
  }
}

void Builder::add(std::string_view key, std::span<const std::string> cells, uint64_t line) {
  uint64_t bytes = 0;
  for (const std::string& cell : cells) bytes += cell.size() + 1;
  const bool keywords = format_->name == kWordFormat;
  if (keywords && bytes > options_.max_value) {
    refuse_size(concat("the record on line ", line), bytes, options_.max_value);
  }
  const std::vector<std::string> keys =
      keywords ? words_of(words_.texts(cells)) : std::vector{format_->require(key, line)};
  if (keys.empty()) ++unfiled_.records;
  for (const std::string& normal : keys) {
    const uint64_t hash = hash_key(normal);
    if (!keywords) check_early(normal, hash, bytes, line);
    record_.clear();
    if (keywords) append_cell(record_, normal);
    for (const std::string& cell : cells) append_cell(record_, cell);
    sorter_.add({hash, line, normal, record_});
    ++added_;
  }
}

// Sorting finds every such fault, but only once the whole input has been spooled.
void Builder::check_early(std::string_view key, uint64_t hash, uint64_t bytes, uint64_t line) {
  constexpr size_t kRecentKeys = 1024;
  recent_.resize(kRecentKeys);
  Recent& seen = recent_[hash % kRecentKeys];
  if (seen.bytes == 0 || seen.key != key) {
    seen.key = key.substr(0, kKiB);
    seen.first_line = line;
    seen.bytes = 0;
  } else if (options_.on_duplicate == OnDuplicate::kError) {
    refuse_repeat(key, line, seen.first_line);
  }
  seen.bytes = bytes + (options_.on_duplicate == OnDuplicate::kAll ? seen.bytes : 0);
  if (seen.bytes > options_.max_value) {
    refuse_size(name_key(key, seen.first_line), seen.bytes, options_.max_value);
  }
  if (seen.key.size() < key.size()) seen.bytes = 0;  // too long to remember
}

void Builder::add_kept(std::string_view key, ByteView record) {
  sorter_.add({hash_key(key), ++added_, key, record});
}

void Builder::carry_over(std::string_view key, std::span<const std::string_view> cells) {
  record_.clear();
  for (const std::string_view cell : cells) append_cell(record_, cell);
  sorter_.add({hash_key(key), kEarlier + added_++, key, record_});
}

void Builder::remove(std::string_view key, uint64_t line) {
  const std::string normal = format_->require(key, line);
  sorter_.add({hash_key(normal), kRemoval + added_++, normal, {}});
}

v1::Manifest Builder::finish(const SlotSink& sink, const KeptSink& kept) {
  Grouper sorted(options_, schema_, kept, unfiled_);
  {
    Progress progress("sorting", added_);
    sorter_.drain([&](const Entry& entry) {
      sorted.add(entry);
      progress.advance(1);
    });
    sorted.close();
  }
  counts_ = sorted.counts;
  const Shape shape = shape_for(sorted, options_);
  if (!product_within(shape.slots_per_lookup(), shape.slot_size(), kMaxHeldBytes)) {
    fail(ErrorKind::kInput, "a look-up would pass a table's limit of ", format_size(kMaxHeldBytes));
  }
  write_slots(sorted, shape, sink);

  v1::Manifest manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_layout_revision(kRevision);
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_key_format(options_.key_format);
  manifest.set_slots_per_lookup(shape.slots_per_lookup());
  manifest.set_record_count(sorted.record_count);
  v1::TableLayout& details = *manifest.mutable_table();
  details = schema_;
  details.set_home_slots(shape.home_slots());
  details.set_key_count(sorted.groups.size() / sizeof(Group));
  details.set_record_bytes(sorted.record_bytes);
  return manifest;
}

}  // namespace blindfetch::table
