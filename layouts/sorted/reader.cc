#include "layouts/sorted/reader.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "layouts/keys/key_rules.h"
#include "layouts/keys/ranges.h"

namespace blindfetch::sorted {
namespace {

using table::StoredCells;

// What the two kinds of sorted database share.
class SortedSlots : public Layout {
 public:
  explicit SortedSlots(const v1::Manifest& manifest) : manifest_(manifest), stored_(manifest) {
    if (!manifest.key_hash().empty()) refuse_unknown("key hash", manifest.key_hash());
    if (manifest.key_format() == kWordFormat) refuse_unknown("key format", kWordFormat);
    if (!manifest.table().compression().empty())
      refuse_unknown("compression", manifest.table().compression());
    if (manifest.slot_count() > kMaxSlots) refuse_inconsistent("it has too many slots");
    if (manifest.slots_per_lookup() != 1 || manifest.slot_size() > table::kMaxHeldBytes ||
        !manifest.table().has_stored_keys()) {
      refuse_inconsistent("its look-ups are not single slots of sorted keys");
    }
  }

  void set_catalog(Bytes&& catalog) final {
    catalog_ = std::move(catalog);
    if (!is_catalog_of(manifest_, catalog_)) refuse_inconsistent("its catalog does not match it");
    for (size_t next = 0; next < catalog_.size() && least_keys_.size() < manifest_.slot_count();) {
      const std::string_view least = table::take_cell(catalog_, next).value_or("");
      if (least <= (least_keys_.empty() ? "" : least_keys_.back())) {
        refuse_inconsistent("the keys of its catalog are not in order");
      }
      least_keys_.push_back(least);
    }
    if (least_keys_.size() + 1 != manifest_.slot_count()) {
      refuse_inconsistent("its catalog does not have a key for each slot");
    }
  }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const final {
    const uint64_t most = table::most_records(manifest_.table());
    const auto check_slot = [&](ByteView slot) {
      uint64_t count = 0;
      for_each_record(stored_, slot, [&](std::string_view key, StoredCells cells) {
        stored_.check(cells);
        if (manifest_.key_format() == kRangeFormat ? !Range::of_key(key) : !is_utf8(key))
          table::malformed();
        table::require_answerable(++count, most);
      });
    };
    contents.for_each_piece(check_slot, manifest_.slot_size() - kSlotCheckBytes);
  }

 protected:
  const v1::TableLayout& schema() const { return manifest_.table(); }
  const table::StoredRecords& stored() const { return stored_; }

  uint64_t slot_of(std::string_view key) const {
    return static_cast<uint64_t>(std::ranges::upper_bound(least_keys_, key) - least_keys_.begin());
  }

 private:
  v1::Manifest manifest_;
  table::StoredRecords stored_;
  Bytes catalog_;
  std::vector<std::string_view> least_keys_;
};

class SortedKeys final : public SortedSlots {
 public:
  explicit SortedKeys(const v1::Manifest& manifest)
      : SortedSlots(manifest), rules_(manifest.key_format(), manifest.table()) {
    if (schema().page_keys() == 0 || schema().page_keys() > kMaxPageKeys)
      refuse_inconsistent("its page has no sound size");
  }

  void set_key_options(const KeyOptions& options) override {
    if (!options.country.empty()) rules_.set_country(options.country);
    are_prefixes_ = options.are_prefixes;
    if (!options.after) return;
    after_ = rules_.of_text(*options.after);
    after_.key += '\0';  // the least key that follows it
  }

  uint64_t locate(std::string_view key) const override {
    return slot_of(std::max(normal(key).key, after_.key));
  }

  std::string key_fault(std::string_view key) const override {
    return after_.fault.empty() ? normal(key).fault : after_.fault;
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const std::string wanted = normal(key).key;
    Answer answer;
    uint64_t keys = 0;
    std::string last;
    for_each_record(stored(), contents.all(), [&](std::string_view found, StoredCells cells) {
      if (are_prefixes_ ? !found.starts_with(wanted) || found < after_.key : found != wanted)
        return;
      if (keys == 0 || found != last) ++keys;
      if (keys > schema().page_keys()) return;
      last = found;
      answer.records.push_back(stored().own_cells(cells));
    });
    answer.found = keys > 0;
    if (are_prefixes_) answer.has_more = keys > schema().page_keys();
    if (keys > schema().page_keys()) answer.last_key = rules_.text_of(last);
    return answer;
  }

 private:
  NormalKey normal(std::string_view key) const { return rules_.of_text(key, are_prefixes_); }

  KeyRules rules_;
  bool are_prefixes_ = false;
  NormalKey after_;
};

class SortedRanges final : public SortedSlots {
 public:
  using SortedSlots::SortedSlots;

  uint64_t locate(std::string_view key) const override {
    return slot_of(Range::of_value(key).value_or(Range()).start);
  }

  std::string key_fault(std::string_view key) const override {
    const std::optional<Range> point = Range::of_value(key);
    if (!point) return concat(quote(key), " is not ", kRangeValues);
    for (const std::string& kind : schema().range_kinds()) {
      if (kinds_compare(kind, point->kind)) continue;
      return concat(quote(key), " is of the kind ", point->kind,
                    ", and the database's ranges are of the kind ", quote(kind));
    }
    return "";
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const std::string point = Range::of_value(key).value_or(Range()).start;
    const auto narrower = [](const Range& a, const Range& b) { return a.is_narrower_than(b); };
    std::multimap<Range, Record, decltype(narrower)> holding;  // equals stay in the slot's order
    for_each_record(stored(), contents.all(), [&](std::string_view found, StoredCells cells) {
      Range range = Range::of_key(found).value_or(Range());
      if (range.start <= point && point <= range.end)
        holding.emplace(std::move(range), stored().own_cells(cells));
    });
    Answer answer{.found = !holding.empty()};
    for (auto& [range, record] : holding) answer.records.push_back(std::move(record));
    return answer;
  }
};

}  // namespace

void for_each_record(const table::StoredRecords& stored, ByteView contents,
                     const table::RecordVisitor& visit) {
  std::vector<std::string_view> cells(stored.width());
  for (size_t next = 0; next < contents.size() && contents[next] != 0;) {
    table::take_record(contents, next, cells);
    visit(stored.key_of(cells), cells);
  }
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  if (manifest.key_format() == kRangeFormat) return std::make_unique<SortedRanges>(manifest);
  return std::make_unique<SortedKeys>(manifest);
}

}  // namespace blindfetch::sorted
