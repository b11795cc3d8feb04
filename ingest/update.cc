#include "ingest/update.h"

#include <algorithm>

#include "base/input/line_reader.h"
#include "base/text.h"
#include "host/storage/database_writer.h"
#include "ingest/readers/column_order.h"
#include "ingest/records.h"
#include "ingest/table_writer.h"
#include "layouts/registry.h"
#include "layouts/table/reader.h"
#include "layouts/table/slot_reader.h"

namespace blindfetch {
namespace {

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
  std::unique_ptr<ColumnOrder> order;
  read_records(path, options, notices,
               {[&](const v1::TableLayout& found) {
                  order = std::make_unique<ColumnOrder>(schema, found, "the table");
                },
                [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                  builder.add(key, order->arrange(cells), line);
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
  if (changes.deletes) options.secret_paths.push_back(*changes.deletes);  // no place for rejects
  if (changes.upserts) read_upserts(*changes.upserts, options, builder, notices);
  if (changes.deletes) read_deletes(*changes.deletes, options, builder, notices);
  carry_over(earlier, builder);

  DatabaseWriter writer(output.file, output.scratch_folder, options.batch.value_or(0));
  const v1::Manifest built = naming_input(changes.upserts.value_or("the table"),
                                          [&] { return write_table(builder, writer); });
  return {built, builder.counts()};
}

}  // namespace blindfetch
