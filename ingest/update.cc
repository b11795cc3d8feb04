#include "ingest/update.h"

#include <algorithm>

#include "base/input/line_reader.h"
#include "base/text.h"
#include "host/storage/database_writer.h"
#include "ingest/records.h"
#include "ingest/table_writer.h"
#include "layouts/registry.h"
#include "layouts/table/reader.h"
#include "layouts/table/slot_reader.h"

namespace blindfetch {
namespace {

std::string shown(const v1::TableLayout& schema) {
  return schema.record_format() == table::kJson ? "JSON objects"
                                                : "the columns " + join(schema.columns());
}

// Puts the cells of upserts into the order of the table's columns.
class UpsertColumns {
 public:
  // Names match whatever their case. A column with no name, as after a last comma, may be on one
  // side alone; it is empty.
  UpsertColumns(const v1::TableLayout& table, const v1::TableLayout& found) {
    const auto fold = find_key_format("caseless")->normalize;
    const auto is_unnamed = [](const v1::TableLayout& schema, int i) {
      return i > 0 && schema.columns(i) == concat("column ", i + 1);
    };
    bool fits = table.record_format() == found.record_format();
    std::vector<bool> is_taken(static_cast<size_t>(found.columns_size()));
    for (int i = 0; i < table.columns_size(); ++i) {
      const auto& names = found.columns();
      auto match = std::ranges::find(names, table.columns(i));
      if (match == names.end()) match = std::ranges::find(names, fold(table.columns(i)), fold);
      const auto index = static_cast<size_t>(match - names.begin());
      fits = fits && (match == names.end() ? is_unnamed(table, i) : !is_taken[index]);
      if (match != names.end()) is_taken[index] = true;
      sources_.push_back(index);
    }
    for (int i = 0; i < found.columns_size(); ++i) {
      if (!is_taken[static_cast<size_t>(i)] && !is_unnamed(found, i)) fits = false;
    }
    if (!fits)
      fault_ = concat("it has ", shown(found), ", and the table has ", shown(table),
                      "; make them the same");
  }

  // Throws kInput if the columns are not the table's.
  Record arranged(std::span<const std::string> cells) const {
    if (!fault_.empty()) fail(ErrorKind::kInput, fault_);
    if (sources_.empty()) return {cells.begin(), cells.end()};
    Record record;
    for (const size_t source : sources_)
      record.push_back(source < cells.size() ? cells[source] : "");
    return record;
  }

 private:
  std::vector<size_t> sources_;
  std::string fault_;
};

void read_upserts(const std::string& path, BuildOptions options, table::Builder& builder,
                  std::ostream& notices) {
  const v1::TableLayout& schema = builder.schema();
  if (schema.columns_size() == 1 && !options.format && options.columns.empty() &&
      !options.sql_table && !options.sql_query && !ascii_lower(path).ends_with(".csv")) {
    fail(ErrorKind::kInput,
         "the table has one column, so the upserts' first line could be a header or a key; give "
         "--format csv or --format list");
  }
  options.key = schema.key_column();
  std::unique_ptr<UpsertColumns> columns;
  read_records(path, options, notices,
               {[&](const v1::TableLayout& found) {
                  columns = std::make_unique<UpsertColumns>(schema, found);
                },
                [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                  builder.add(key, columns->arranged(cells), line);
                }});
}

void read_deletes(const std::string& path, const BuildOptions& options, table::Builder& builder,
                  std::ostream& notices) {
  InputStream input(File::open(path));
  input.take_as_text(options.encoding, &notices);
  naming_input(input.name(), [&] {
    for (LineReader lines(input); lines.next_filled();) {
      builder.remove(lines.line(), lines.number());
    }
  });
}

void carry_over(const Database& earlier, table::Builder& builder) {
  const v1::Manifest& manifest = earlier.manifest();
  Progress progress("reading the table", manifest.record_count());
  uint64_t records = 0;
  table::SlotReader(manifest).for_each_record(
      slot_contents(earlier.slots(), manifest.slot_size()),
      [&](std::string_view key, std::span<const std::string_view> cells) {
        builder.carry_over(key, cells);
        progress.advance(1);
        ++records;
      });
  if (records != manifest.record_count()) {
    refuse_inconsistent(
        concat("it counts ", manifest.record_count(), " records, and ", records, " were found"));
  }
}

}  // namespace

Updated update_table(const Database& earlier, const Changes& changes, BuildOptions options,
                     const Destination& output, std::ostream& notices) {
  const v1::Manifest& manifest = earlier.manifest();
  open_layout(manifest);
  if (manifest.layout() != table::kName) {
    fail(ErrorKind::kInput, "only a table can be updated, and this database's layout is ",
         manifest.layout(), "; build it again");
  }
  if (manifest.key_format() == kWordFormat) {
    fail(ErrorKind::kInput, "a table of keywords has no key to update by; build it again");
  }
  if (!changes.upserts && !changes.deletes) {
    fail(ErrorKind::kInput, "give --upsert, --delete or both");
  }
  if (changes.upserts == "-" && changes.deletes == "-") {
    fail(ErrorKind::kInput, "only one of --upsert and --delete can be standard input");
  }
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  options.key_format = manifest.key_format();
  v1::TableLayout schema = manifest.table();
  if (options.no_compress) schema.set_no_compress(true);
  if (!options.on_duplicate)
    options.on_duplicate = table::on_duplicate_named(schema.on_duplicate());
  if (!options.max_value && schema.max_value() != 0) options.max_value = schema.max_value();
  if (manifest.has_batch()) options.batch = manifest.batch().keys();
  table::BuildOptions settings = options.for_table(output.scratch_folder);
  settings.price = options.price;
  table::Builder builder(settings, schema);
  if (changes.upserts) read_upserts(*changes.upserts, options, builder, notices);
  if (changes.deletes) read_deletes(*changes.deletes, options, builder, notices);
  carry_over(earlier, builder);

  DatabaseWriter writer(output.file, output.scratch_folder, options.batch.value_or(0));
  const v1::Manifest built = naming_input(changes.upserts.value_or("the table"),
                                          [&] { return write_table(builder, writer); });
  return {built, builder.counts()};
}

}  // namespace blindfetch
