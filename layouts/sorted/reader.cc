#include "layouts/sorted/reader.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "layouts/keys/key_rules.h"
#include "layouts/keys/ranges.h"
#include "layouts/sorted/catalog.h"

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
    catalog_ = std::make_unique<Catalog>(manifest_, std::move(catalog));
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
    contents.for_each_piece(check_slot, contents_bytes(manifest_));
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const final {
    return answer_from(matches(key, contents));
  }

  // The builder of a delta sees to it that the two slots hold all that a look-up needs.
  Answer resolve_over(std::string_view key, const ByteSource& contents, const Layout& /*base*/,
                      const ByteSource& base_contents) const final {
    Matches all = matches(key, contents);
    all.merge(matches(key, base_contents));
    std::erase_if(all, [](const auto& match) { return match.second.empty(); });
    return answer_from(std::move(all));
  }

 protected:
  // The records of each key or range that a look-up matches. A tombstone's key has none.
  using Matches = std::map<std::string, std::vector<Record>>;

  const v1::TableLayout& schema() const { return manifest_.table(); }
  uint64_t slot_of(std::string_view key) const { return catalog_ ? catalog_->slot_of(key) : 0; }

  Matches matching(const ByteSource& contents,
                   const std::function<bool(std::string_view key)>& is_match) const {
    Matches found;
    for_each_record(stored_, contents.all(), [&](std::string_view key, StoredCells cells) {
      if (is_match(key)) stored_.add_to(found[std::string(key)], cells);
    });
    return found;
  }

 private:
  virtual Matches matches(std::string_view key, const ByteSource& contents) const = 0;
  virtual Answer answer_from(Matches found) const = 0;

  v1::Manifest manifest_;
  table::StoredRecords stored_;
  std::unique_ptr<Catalog> catalog_;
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

 private:
  Matches matches(std::string_view key, const ByteSource& contents) const override {
    return matching(contents, [&, wanted = normal(key).key](std::string_view found) {
      return are_prefixes_ ? found.starts_with(wanted) && found >= after_.key : found == wanted;
    });
  }

  Answer answer_from(Matches found) const override {
    Answer answer{.found = !found.empty()};
    const bool has_more = found.size() > schema().page_keys();
    if (are_prefixes_) answer.has_more = has_more;
    while (found.size() > schema().page_keys()) found.erase(std::prev(found.end()));
    if (has_more) answer.last_key = rules_.text_of(found.rbegin()->first);
    for (auto& [key, records] : found) {
      std::ranges::move(records, std::back_inserter(answer.records));
    }
    return answer;
  }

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

 private:
  Matches matches(std::string_view key, const ByteSource& contents) const override {
    const std::string point = Range::of_value(key).value_or(Range()).start;
    return matching(contents, [&](std::string_view found) {
      const Range range = Range::of_key(found).value_or(Range());
      return range.start <= point && point <= range.end;
    });
  }

  Answer answer_from(Matches found) const override {
    const auto narrower = [](const Range& a, const Range& b) { return a.is_narrower_than(b); };
    std::multimap<Range, Record, decltype(narrower)> holding;  // equals stay in the keys' order
    for (auto& [key, records] : found) {
      const Range range = Range::of_key(key).value_or(Range());
      for (Record& record : records) holding.emplace(range, std::move(record));
    }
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
