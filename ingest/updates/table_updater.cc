// Updates of the layouts `table` and `sorted`.
#include <algorithm>

#include "base/text.h"
#include "ingest/readers/column_order.h"
#include "ingest/records.h"
#include "ingest/table_writer.h"
#include "ingest/updates/full_pages.h"
#include "ingest/updates/partition_sizes.h"
#include "ingest/updates/updater.h"
#include "layouts/sorted/reader.h"

namespace blindfetch {
namespace {

using table::Collector;
using table::StoredCells;

// Gives a collector all of a key's records, or none to hide those of its later layers.
void put_records(Collector& collector, Layer layer, std::string_view key,
                 std::span<const Record> records) {
  if (records.empty()) collector.carry_over(layer, key, {});
  for (const Record& cells : records) {
    Bytes record;
    collector.stored().append(record, key, 0, cells);
    collector.carry_over(layer, key, record);
  }
}

// Gives a collector a record that is already in the form that it stores.
void put_stored(Collector& collector, Layer layer, std::string_view key, StoredCells cells,
                Bytes& scratch) {
  scratch.clear();
  for (const std::string_view cell : cells) table::append_cell(scratch, cell);
  collector.carry_over(layer, key, scratch);
}

// A client reads keys by a delta's manifest, so that must allow for its base's too.
void add_key_forms(const v1::TableLayout& base, v1::TableLayout& delta) {
  if (base.has_national_numbers()) delta.set_has_national_numbers(true);
  if (base.has_unmarked_numbers()) delta.set_has_unmarked_numbers(true);
  std::set<std::string> kinds(base.range_kinds().begin(), base.range_kinds().end());
  kinds.insert(delta.range_kinds().begin(), delta.range_kinds().end());
  delta.mutable_range_kinds()->Assign(kinds.begin(), kinds.end());
}

class TableUpdater final : public Updater {
 public:
  TableUpdater(const Snapshot& earlier, BuildOptions options, const std::filesystem::path& scratch)
      : earlier_(earlier),
        options_(std::move(options)),
        schema_(earlier.top().manifest().table()),
        is_sorted_(earlier.base->manifest().layout() == sorted::kName),
        base_(*earlier.base),
        delta_(earlier.delta ? std::make_unique<StoredTable>(*earlier.delta) : nullptr),
        changes_(scratch) {
    if (options_.no_compress && !is_sorted_) schema_.set_no_compress(true);
    options_.key_format = base_.manifest().key_format();
    options_.on_duplicate =
        options_.on_duplicate.value_or(table::on_duplicate_named(schema_.on_duplicate()));
    if (!options_.max_value && schema_.max_value() != 0) options_.max_value = schema_.max_value();
    whole_settings_ = options_.for_table(scratch);
    whole_settings_.price = options_.price;
    delta_settings_ = whole_settings_;
    delta_settings_.is_delta = true;
    delta_settings_.slot_size = delta_settings_.batch_keys = 0;
  }

  uint64_t read(const Changes& changes, std::ostream& notices) override {
    Collector collector(delta_settings_, schema_,
                        is_sorted_ ? table::Order::kByKey : table::Order::kByHash);
    if (changes.upserts) read_upserts(*changes.upserts, collector, notices);
    if (changes.deletes) {
      read_deletes(*changes.deletes, options_, notices,
                   [&](std::string_view key, uint64_t /*line*/) { collector.remove(key); });
    }
    name_ = changes.upserts.value_or(name_);
    changes_ = naming_input(name_, [&] { return collector.group(); });
    changed_form_ = std::make_unique<table::StoredRecords>(collector.stored());
    return changes_.records.size();
  }

  std::optional<Updated> write_delta(v1::Delta totals, DatabaseWriter& writer) override {
    return naming_input(name_, [&] { return try_delta(std::move(totals), writer); });
  }

  Updated write_whole(DatabaseWriter& writer) override {
    if (is_sorted_) {
      sorted::Builder builder(whole_settings_, schema_, page_keys());
      collect_whole(builder);
      const Built built = naming_input(name_, [&] { return builder.finish(sink_of(writer)); });
      return {writer.finish(built), builder.counts()};
    }
    table::Builder builder(whole_settings_, schema_);
    collect_whole(builder);
    return {naming_input(name_, [&] { return write_table(builder, writer, true); }),
            builder.counts()};
  }

 private:
  using ChangeVisitor = std::function<void(const std::string& key, const std::vector<Record>&)>;

  // What the changes did, as far as a delta must record it.
  struct Applied {
    v1::Delta totals;
    PartitionSizes partitions;
    KeyCounts counts;
    sorted::Tombstones tombstones;  // only of sorted keys
    bool is_any = false;
  };

  static SlotSink sink_of(DatabaseWriter& writer) {
    return std::bind_front(&DatabaseWriter::add, &writer);
  }

  bool has_pages() const { return schema_.page_keys() > 0; }
  uint64_t page_keys() const {
    return has_pages() ? schema_.page_keys() : sorted::kDefaultPageKeys;
  }

  void read_upserts(const std::string& path, Collector& collector, std::ostream& notices) const {
    BuildOptions options = options_;
    if (schema_.columns_size() == 1 && !options.format && options.columns.empty() &&
        !options.sql_table && !options.sql_query && !ascii_lower(path).ends_with(".csv")) {
      fail(ErrorKind::kInput,
           "the table has one column, so the upserts' first line could be a header or a key; give "
           "--format csv or --format list");
    }
    options.key = schema_.key_column();
    if (options.key_format == kRangeFormat) {
      options.range = std::exchange(options.key, std::nullopt);
      options.key_format.reset();
    }
    std::unique_ptr<ColumnOrder> order;
    read_records(path, options, notices,
                 {[&](const v1::TableLayout& found) {
                    order = std::make_unique<ColumnOrder>(schema_, found, "the table");
                  },
                  [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                    collector.add(key, order->arrange(cells), line);
                  }});
  }

  // Visits each changed key with its new records, which are none if it is deleted.
  void for_each_change(const ChangeVisitor& visit) const {
    changes_.for_each([&](const table::Group& /*group*/, ByteView encoded) {
      std::string key;
      std::vector<Record> records;
      sorted::for_each_record(*changed_form_, encoded,
                              [&](std::string_view its, StoredCells cells) {
                                key = its;
                                changed_form_->add_to(records, cells);
                              });
      visit(key, records);
    });
  }

  void collect_whole(Collector& collector) const {
    for_each_change([&](const std::string& key, const std::vector<Record>& records) {
      put_records(collector, Layer::kChange, key, records);
    });
    if (delta_) {
      delta_->for_each_record([&](std::string_view key, StoredCells cells) {
        std::vector<Record> records;
        delta_->stored().add_to(records, cells);
        put_records(collector, Layer::kDelta, key, records);
      });
    }
    Bytes scratch;
    base_.for_each_record([&](std::string_view key, StoredCells cells) {
      put_stored(collector, Layer::kBase, key, cells, scratch);
    });
  }

  void collect_delta(Collector& collector, Applied& applied) const {
    Bytes scratch;
    if (delta_) {
      delta_->for_each_record([&](std::string_view key, StoredCells cells) {
        put_stored(collector, Layer::kDelta, key, cells, scratch);
        if (has_pages() && delta_->stored().is_tombstone(cells))
          applied.tombstones.emplace(key, "");
      });
    }
    for_each_change([&](const std::string& key, const std::vector<Record>& after) {
      const std::vector<Record> in_base = base_.find(key).value_or(std::vector<Record>());
      const std::vector<Record> before = delta_ ? delta_->find(key).value_or(in_base) : in_base;
      applied.counts.add(!before.empty(), !after.empty());
      if (before == after) return;
      applied.is_any = true;
      v1::Delta& totals = applied.totals;
      totals.set_record_count(totals.record_count() + after.size() - before.size());
      totals.set_key_count(totals.key_count() + (after.empty() ? 0 : 1) - (before.empty() ? 0 : 1));
      applied.partitions.replace(before, after);
      applied.tombstones.erase(key);
      if (!after.empty() || in_base.empty()) {
        put_records(collector, Layer::kChange, key, after);
        return;
      }
      scratch.clear();
      collector.stored().append_tombstone(scratch, key);
      collector.carry_over(Layer::kChange, key, scratch);
      if (has_pages()) applied.tombstones.emplace(key, "");
    });
  }

  std::optional<Built> finish_sorted(sorted::Builder& builder, sorted::Tombstones tombstones,
                                     DatabaseWriter& writer) const {
    Bytes scratch;
    const auto copy = [&](std::string_view key, StoredCells cells) {
      put_stored(builder, Layer::kBase, key, cells, scratch);
    };
    if (!complete_pages(base_, tombstones, copy)) return std::nullopt;
    try {
      return builder.finish(sink_of(writer), std::move(tombstones));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput) throw;
      return std::nullopt;  // the tombstones may be the cause, and if not the whole fails too
    }
  }

  std::optional<Updated> try_delta(v1::Delta totals, DatabaseWriter& writer) const {
    Applied applied{std::move(totals), {schema_, earlier_.partitions()}};
    std::optional<Built> built;
    if (is_sorted_) {
      sorted::Builder builder(delta_settings_, schema_, page_keys());
      collect_delta(builder, applied);
      if (applied.is_any) built = finish_sorted(builder, std::move(applied.tombstones), writer);
    } else {
      table::Builder builder(delta_settings_, schema_);
      collect_delta(builder, applied);
      if (applied.is_any) built = builder.finish(sink_of(writer));
    }
    if (!applied.is_any) return Updated{earlier_.top().manifest(), applied.counts, false};
    if (!built) return std::nullopt;
    const v1::PartitionList partitions = applied.partitions.list();
    const std::string listed = partitions.SerializeAsString();
    built->update_data = ByteSource::viewing(bytes_of(listed));
    applied.totals.set_partition_count(static_cast<uint64_t>(partitions.entries_size()));
    *built->manifest.mutable_delta() = applied.totals;
    add_key_forms(base_.manifest().table(), *built->manifest.mutable_table());
    return Updated{writer.finish(*built), applied.counts};
  }

  const Snapshot& earlier_;
  BuildOptions options_;
  v1::TableLayout schema_;
  bool is_sorted_;
  table::BuildOptions whole_settings_;
  table::BuildOptions delta_settings_;
  StoredTable base_;
  std::unique_ptr<StoredTable> delta_;  // null if there is none

  std::string name_ = "the table";  // of what an error is likely to be about
  table::Grouped changes_;
  std::unique_ptr<table::StoredRecords> changed_form_;
};

}  // namespace

std::unique_ptr<Updater> make_table_updater(const Snapshot& earlier, const BuildOptions& options,
                                            const std::filesystem::path& scratch_folder) {
  return std::make_unique<TableUpdater>(earlier, options, scratch_folder);
}

}  // namespace blindfetch
