#include "layouts/table/collector.h"

#include <algorithm>
#include <utility>

#include "base/progress.h"
#include "base/text.h"
#include "layouts/keys/phone.h"
#include "layouts/keys/ranges.h"
#include "layouts/keys/words.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {
namespace {

// A table of keywords may be this many times its input, once it is past the harmless size.
constexpr uint64_t kMostGrowth = 100;
constexpr uint64_t kHarmlessGrowthBytes = 16 * kMiB;

v1::Manifest manifest_for(const BuildOptions& options, const v1::TableLayout& input, Order order) {
  const KeyFormat* format = find_key_format(options.key_format);
  if (format == nullptr) {
    fail(ErrorKind::kInput, "unknown key format ", quote(options.key_format), "; choose from ",
         join(key_format_names()));
  }
  v1::Manifest manifest;
  manifest.set_key_format(options.key_format);
  if (options.search_words > 1) manifest.set_lookups_per_key(options.search_words);
  v1::TableLayout& schema = *manifest.mutable_table() = input;
  schema.clear_compression();
  schema.clear_has_national_numbers();
  schema.clear_has_unmarked_numbers();
  schema.clear_range_kinds();
  if (options.is_delta) manifest.mutable_delta();
  schema.set_has_stored_keys(format->name != kWordFormat &&
                             (format->is_stored || !input.key_parts().empty() ||
                              order == Order::kByKey || options.is_delta));
  if (!options.show.empty()) {
    schema.set_record_format(std::string(kCells));
    schema.mutable_columns()->Assign(options.show.begin(), options.show.end());
  }
  return manifest;
}

uint64_t bytes_in(std::span<const std::string> cells) {
  uint64_t bytes = 0;
  for (const std::string& cell : cells) bytes += cell.size() + 1;
  return bytes;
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

Collector::Collector(BuildOptions options, const v1::TableLayout& schema, Order order)
    : options_(std::move(options)),
      order_(order),
      manifest_(manifest_for(options_, schema, order)),
      stored_(manifest_),
      rules_(options_.key_format, schema),
      key_columns_(key_columns(schema)),
      is_shown_seen_(options_.show.size()),
      range_kinds_(schema.range_kinds().begin(), schema.range_kinds().end()),
      sorter_(options_.sort_memory, options_.scratch_folder) {
  for (const std::string& name : options_.show) shown_columns_.emplace_back(schema, name);
}

uint64_t Collector::rank_of(std::string_view key) const {
  if (order_ == Order::kByHash) return hash_key(key);
  uint64_t start = 0;
  for (size_t i = 0; i < sizeof start; ++i)
    start = (start << 8U) | (i < key.size() ? bytes_of(key)[i] : 0U);
  return start;
}

void Collector::add(std::string_view key, std::span<const std::string> cells, uint64_t line) {
  if (options_.key_format == kWordFormat) {
    add_words(cells, line);
    return;
  }
  const std::vector<std::string> parts = key_parts(key, cells);
  const NormalKey normal =
      options_.key_format == kRangeFormat ? NormalKey{range_key(parts)} : rules_.of_parts(parts);
  if (!normal.fault.empty()) throw UnfitKey(normal.fault);
  check_early(normal.key, bytes_in(cells), line);
  file(normal.key, rank_of(normal.key), cells, line);
}

std::string Collector::range_key(std::span<const std::string> texts) {
  const Range range = Range::parse(texts);
  for (const std::string& kind : range_kinds_) {
    if (kinds_compare(kind, range.kind)) continue;
    throw UnfitKey(concat(quote(join(texts, ",")), " is of the kind ", range.kind,
                          ", and earlier ranges are of the kind ", kind));
  }
  range_kinds_.emplace(range.kind);
  return range.key();
}

std::vector<std::string> Collector::key_parts(std::string_view key,
                                              std::span<const std::string> cells) const {
  if (schema().key_parts().empty()) return {std::string(key)};
  std::vector<std::string> parts;
  for (const Column& column : key_columns_) {
    std::vector<std::string> texts = column.texts(cells);
    if (texts.size() != 1 && !(texts.empty() && options_.key_format == kRangeFormat)) {
      throw UnfitKey(concat("the member ",
                            quote(schema().key_parts(static_cast<int>(parts.size()))),
                            " is not one string or number"));
    }
    parts.push_back(texts.empty() ? "" : std::move(texts[0]));
  }
  return parts;
}

void Collector::add_words(std::span<const std::string> cells, uint64_t line) {
  Record shown;
  for (const Column& column : shown_columns_) {
    const std::vector<std::string> texts = column.texts(cells);
    if (!texts.empty()) is_shown_seen_[shown.size()] = true;
    shown.push_back(join(texts));
  }
  const std::span<const std::string> kept = shown.empty() ? cells : shown;
  if (bytes_in(kept) > options_.max_value) refuse_size(options_, "", line, bytes_in(kept));
  const std::vector<std::string> words = words_of(key_columns_[0].texts(cells));
  input_bytes_ += bytes_in(cells);
  filed_bytes_ += words.size() * bytes_in(kept);
  if (options_.limits_growth &&
      filed_bytes_ > std::max(kHarmlessGrowthBytes, kMostGrowth * input_bytes_)) {
    fail(ErrorKind::kInput, options_.name_line(line),
         ": a copy of each record under each of its words makes the table over ", kMostGrowth,
         " times its input; keep only short columns with --show, as in --show id,title, or give "
         "--force");
  }
  if (words.empty()) ++unfiled_.records;
  ++number_;
  for (const std::string& word : words) file(word, rank_of(word), kept, line);
}

void Collector::file(std::string_view key, uint64_t rank, std::span<const std::string> cells,
                     uint64_t line) {
  record_.clear();
  stored_.append(record_, key, number_, cells);
  sorter_.add({rank, line, key, record_});
  ++added_;
}

// Sorting finds every such fault, but only once the whole input has been spooled.
void Collector::check_early(std::string_view key, uint64_t bytes, uint64_t line) {
  constexpr size_t kRecentKeys = 1024;
  recent_.resize(kRecentKeys);
  Recent& seen = recent_[std::hash<std::string_view>()(key) % kRecentKeys];
  if (seen.bytes == 0 || seen.key != key) {
    seen.key = key.substr(0, kKiB);
    seen.first_line = line;
    seen.bytes = 0;
  } else if (options_.on_duplicate == OnDuplicate::kError) {
    refuse_repeat(options_, key, line, seen.first_line);
  }
  seen.bytes = bytes + (options_.on_duplicate == OnDuplicate::kAll ? seen.bytes : 0);
  if (seen.bytes > options_.max_value) {
    refuse_size(options_, key, seen.first_line, seen.bytes);
  }
  if (seen.key.size() < key.size()) seen.bytes = 0;  // too long to remember
}

void Collector::add_kept(std::string_view key, ByteView record) {
  sorter_.add({rank_of(key), ++added_, key, record});
}

void Collector::carry_over(Layer layer, std::string_view key, ByteView record) {
  sorter_.add({rank_of(key), line_in(layer, ++added_), key, record});
}

void Collector::remove(std::string_view key) {
  NormalKey normal;
  if (options_.key_format == kRangeFormat) {
    const size_t comma = key.find_first_of(",\t");
    std::vector<std::string> ends{std::string(key.substr(0, comma))};
    if (comma != std::string_view::npos) ends.emplace_back(key.substr(comma + 1));
    normal.key = range_key(ends);
  } else {
    normal = rules_.of_text(key);
  }
  if (!normal.fault.empty()) throw UnfitKey(normal.fault);
  record_.clear();
  stored_.append_tombstone(record_, normal.key);
  carry_over(Layer::kRemoval, normal.key, record_);
}

// Returns each part of a record's key as it was written, or nothing for a tombstone.
std::vector<std::string> Collector::key_texts(ByteView record) const {
  std::vector<std::string_view> cells(stored_.width());
  size_t next = 0;
  take_record(record, next, cells);
  std::vector<std::string> texts;
  if (stored_.is_tombstone(cells)) return texts;
  const Record own = stored_.own_cells(cells);
  for (const Column& column : key_columns_) texts.push_back(join(column.texts(own)));
  return texts;
}

void Collector::note_number_form(const std::string& text) {
  const std::string digits = ascii_digits(text);
  if (international_form(digits).starts_with('0'))
    manifest_.mutable_table()->set_has_national_numbers(true);
  if (!digits.empty() && !has_exit_code(digits) && text.find('+') == std::string::npos) {
    manifest_.mutable_table()->set_has_unmarked_numbers(true);
  }
}

Grouped Collector::group(const KeptSink& kept) {
  for (size_t i = 0; i < is_shown_seen_.size() && input_bytes_ > 0; ++i) {
    if (!is_shown_seen_[i])
      fail(ErrorKind::kInput, "no record has the member ", quote(options_.show[i]), " for --show");
  }
  const bool lacks_country = options_.key_format == kPhoneFormat && schema().country().empty();
  const bool has_ranges = options_.key_format == kRangeFormat;
  std::set<std::string_view> kinds;
  const KeptSink noting = [&](std::string_view key, ByteView record) {
    if (lacks_country) {
      for (const std::string& text : key_texts(record)) note_number_form(text);
    } else if (has_ranges) {
      if (const auto ends = key_texts(record); !ends.empty()) kinds.insert(Range::parse(ends).kind);
    }
    if (kept) kept(key, record);
  };
  Grouper grouper(options_, stored_, most_records(schema()), noting, unfiled_);
  Progress progress("sorting", added_);
  sorter_.drain([&](const Entry& entry) {
    grouper.add(entry);
    progress.advance(1);
  });
  grouper.close();
  counts_ = grouper.counts;
  for (const std::string_view kind : kinds) {
    manifest_.mutable_table()->add_range_kinds(std::string(kind));
  }
  return std::move(grouper.grouped);
}

v1::Manifest Collector::describe(const Grouped& grouped) const {
  v1::Manifest manifest = manifest_;
  manifest.set_record_count(grouped.record_count);
  manifest.mutable_table()->set_key_count(grouped.key_count());
  manifest.mutable_table()->set_record_bytes(grouped.records.size());
  return manifest;
}

}  // namespace blindfetch::table
