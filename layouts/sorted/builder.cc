#include "layouts/sorted/builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/progress.h"
#include "base/text.h"
#include "layouts/keys/ranges.h"
#include "layouts/sorted/reader.h"

namespace blindfetch::sorted {
namespace {

constexpr uint64_t kLeastSortedSlot = 512;

// Repeats and padding may make the slots this many times the records, past a harmless size.
constexpr uint64_t kMostRepetition = 4;
constexpr uint64_t kHarmlessSlotBytes = 4 * kMiB;

// A look-up may need this many times --max-value, and no slot is tried past it.
constexpr uint64_t kMostValuesPerSlot = 16;

double score_of(const Pager& pager, const table::LookupPrice& price) {
  v1::Manifest sizes;
  sizes.set_slot_size(pager.slot_size());
  sizes.set_slot_count(pager.slots());
  sizes.set_slots_per_lookup(1);
  sizes.set_catalog_bytes(pager.catalog_bytes());
  return price ? price(sizes).score
               : static_cast<double>(pager.slot_size() + pager.catalog_bytes());
}

}  // namespace

Builder::Builder(table::BuildOptions options, const v1::TableLayout& schema, uint64_t page_keys)
    : Collector(std::move(options), schema, table::Order::kByKey),
      page_keys_(this->options().key_format == kRangeFormat ? 0 : page_keys) {
  if (page_keys == 0 || page_keys > kMaxPageKeys)
    fail(ErrorKind::kInput, "--page must be from 1 to ", kMaxPageKeys);
  const uint64_t least = 8 + this->options().check_bytes;
  if (const uint64_t size = this->options().slot_size;
      size != 0 && (size < least || size > table::kMaxHeldBytes)) {
    fail(ErrorKind::kInput, "--slot-size must be from ", least, " to ",
         format_size(table::kMaxHeldBytes));
  }
  if (has_ranges() && schema.key_parts_size() > 2) {
    fail(ErrorKind::kInput, "--range takes two columns, START,END, or one of CIDR blocks");
  }
}

// One key more than a page shows whether there are more. In a delta, the first of them may stand
// for a key of the base that lies before the look-up's start.
PagerLimits Builder::limits_for(uint64_t slot_size) const {
  const uint64_t spare = options().is_delta ? 2 : 1;
  return {slot_size - options().check_bytes, table::most_records(schema()),
          has_ranges() ? 0 : page_keys_ + spare, options().check_bytes};
}

// Ranges that start together are visited together, unless they are more than any slot holds.
void Builder::for_each_start(const table::Grouped& grouped,
                             const std::function<void(const Keys&)>& visit) const {
  const table::BuildOptions& options = this->options();
  const uint64_t most_bytes = std::max(
      options.slot_size, kMostValuesPerSlot * std::min(options.max_value, table::kMaxHeldBytes));
  Progress progress("paging", grouped.records.size());
  Keys together;
  uint64_t bytes = 0;
  grouped.for_each([&](const table::Group& group, ByteView records) {
    KeyRecords key{.records = Bytes(records.begin(), records.end()), .count = 0};
    for_each_record(stored(), records, [&](std::string_view normal, table::StoredCells /*cells*/) {
      if (key.count++ == 0) key.start = normal;
    });
    if (has_ranges()) {
      Range range = Range::of_key(key.start).value_or(Range());
      key.start = std::move(range.start);
      key.end = std::move(range.end);
    }
    // A tombstone stands for the key before it, if the delta leaves that one alone.
    if (const auto deleted = tombstones_.find(key.start); deleted != tombstones_.end()) {
      key.fills_page = !together.empty() && deleted->second > together[0]->start;
    }
    if (!together.empty() && together[0]->start != key.start) {
      visit(together);
      together.clear();
      bytes = 0;
    }
    bytes += group.bytes;
    if (bytes > most_bytes) refuse_crowd(key, most_bytes);
    together.push_back(std::make_shared<const KeyRecords>(std::move(key)));
    progress.advance(group.bytes);
  });
  if (!together.empty()) visit(together);
}

void Builder::refuse_crowd(const KeyRecords& key, uint64_t slot_size) const {
  std::vector<std::string> texts;
  for_each_record(stored(), key.records, [&](std::string_view /*key*/, table::StoredCells cells) {
    if (!texts.empty() || stored().is_tombstone(cells)) return;
    for (const table::Column& column : table::key_columns(schema())) {
      texts.push_back(join(column.texts(stored().own_cells(cells))));
    }
  });
  fail(ErrorKind::kInput, has_ranges() ? "the ranges that overlap " : "the keys up to ",
       quote(join(texts, ",")), " need slots of over ", format_size(slot_size),
       ", and every look-up would cost that; ", has_ranges() ? "trim them" : "lower --page",
       ", or raise ", options().slot_size == 0 ? "--max-value" : "--slot-size");
}

uint64_t Builder::choose_slot_size(const table::Grouped& grouped) const {
  const table::BuildOptions& options = this->options();
  const uint64_t snug = std::max<uint64_t>(grouped.records.size(), 1) + options.check_bytes;
  std::vector<Pager> trials;
  if (options.slot_size != 0) {
    trials.emplace_back(limits_for(options.slot_size));
  } else {
    const uint64_t root =
        std::bit_ceil(static_cast<uint64_t>(std::sqrt(static_cast<double>(snug))));
    const uint64_t widest = std::min(
        table::kMaxHeldBytes,
        std::max(root, kMostValuesPerSlot * std::min(options.max_value, table::kMaxHeldBytes)));
    for (uint64_t size = least_chosen_slot(kLeastSortedSlot, options.check_bytes);
         trials.empty() || (size <= widest && trials.back().slot_size() < snug);
         size += size < 4 * kKiB ? size : std::bit_floor(size) / 2) {
      trials.emplace_back(limits_for(std::min(size, snug)));
    }
  }
  const uint64_t most_bytes = std::max(kHarmlessSlotBytes, kMostRepetition * snug);
  for_each_start(grouped, [&](const Keys& keys) {
    const uint64_t widest = trials.back().slot_size();
    for (auto trial = trials.begin(); trial != trials.end();) {
      const bool works = trial->add(keys) && trial->slots() * trial->slot_size() <= most_bytes &&
                         trial->catalog_bytes() <= kMaxCatalogBytes && trial->slots() < kMaxSlots;
      trial = works ? trial + 1 : trials.erase(trial);
    }
    if (trials.empty()) refuse_crowd(*keys[0], widest);
  });
  for (Pager& trial : trials) trial.finish();
  return std::ranges::min_element(
             trials, {}, [&](const Pager& trial) { return score_of(trial, options.price); })
      ->slot_size();
}

Built Builder::finish(const SlotSink& sink, Tombstones tombstones) {
  tombstones_ = std::move(tombstones);
  const table::Grouped grouped = group();
  Pager pager(limits_for(choose_slot_size(grouped)), sink);
  for_each_start(grouped, [&](const Keys& keys) { pager.add(keys); });
  pager.finish();

  Built built{describe(grouped), std::move(pager.catalog)};
  built.manifest.set_layout(std::string(kName));
  built.manifest.set_layout_revision(options().is_delta ? kRevision : 1);
  built.manifest.set_slots_per_lookup(1);
  built.manifest.mutable_table()->set_page_keys(page_keys_);
  return built;
}

}  // namespace blindfetch::sorted
