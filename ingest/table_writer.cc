#include "ingest/table_writer.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "layouts/table/partitions.h"

namespace blindfetch {
namespace {

class Partitioner {
 public:
  explicit Partitioner(const table::Builder& whole)
      : schema_(whole.schema()),
        options_(whole.options()),
        column_(schema_),
        sorter_(options_.sort_memory, options_.scratch_folder) {
    options_.batch_keys = 0;  // only the whole table has a batch code, or a catalog
    options_.may_have_catalog = false;
    options_.show.clear();
    // The whole table has applied both to a key already.
    options_.on_duplicate = table::OnDuplicate::kAll;
    if (options_.key_format != kWordFormat) options_.max_value = UINT64_MAX;
  }

  void add(std::string_view key, ByteView record) {
    const Record stored = table::read_cells(record);
    const auto cells = std::span(stored).last(table::cell_count(schema_));
    any_named_ = any_named_ || column_.is_in(cells);
    Bytes key_and_record;
    append_le(key_and_record, static_cast<uint32_t>(key.size()));
    append(key_and_record, bytes_of(key));
    append(key_and_record, record);
    for (const std::string& value : column_.values(cells)) {
      seen_.insert(value);
      column_.require_few(seen_.size());
      sorter_.add({table::hash_key(value), ++count_, value, key_and_record});
    }
  }

  void require_column() const {
    if (count_ > 0 && !any_named_) {
      fail(ErrorKind::kInput, "no record has the member ", quote(schema_.partition_column()),
           " for --partition");
    }
  }

  void write(DatabaseWriter& writer) {
    std::optional<table::Builder> builder;
    std::string value;
    const auto close = [&] {
      if (!builder) return;
      writer.start_partition();
      writer.end_partition(
          value, builder->finish(std::bind_front(&DatabaseWriter::add, &writer)).manifest);
    };
    sorter_.drain([&](const Entry& entry) {
      if (!builder || entry.key != value) {
        close();
        builder.emplace(options_, schema_);
        value = entry.key;
      }
      const ByteView rest = entry.value.subspan(sizeof(uint32_t));
      const auto key_bytes = load_le<uint32_t>(entry.value.data());
      builder->add_kept(text_of(rest.first(key_bytes)), rest.subspan(key_bytes));
    });
    close();
  }

 private:
  const v1::TableLayout& schema_;
  table::BuildOptions options_;
  table::PartitionColumn column_;
  EntrySorter sorter_;
  std::set<std::string> seen_;
  uint64_t count_ = 0;
  bool any_named_ = false;
};

}  // namespace

v1::Manifest write_table(table::Builder& builder, DatabaseWriter& writer, bool is_update) {
  const SlotSink sink = std::bind_front(&DatabaseWriter::add, &writer);
  if (builder.schema().partition_column().empty()) {
    return writer.finish(builder.finish(sink));
  }
  Partitioner partitioner(builder);
  const Built whole = builder.finish(sink, std::bind_front(&Partitioner::add, &partitioner));
  if (!is_update) partitioner.require_column();
  partitioner.write(writer);
  return writer.finish(whole);
}

}  // namespace blindfetch
