#include "server/import/update.h"

#include <algorithm>

#include "base/text.h"
#include "host/database_writer.h"
#include "schemes/layouts/table.h"
#include "server/import/line_reader.h"

namespace blindfetch {
namespace {

std::string shown(const v1::TableLayout& schema) {
  return schema.record_format() == table::kJson ? "JSON objects"
                                                : "the columns " + join(schema.columns());
}

void read_upserts(const std::string& path, const v1::TableLayout& schema, BuildOptions options,
                  table::Builder& builder) {
  if (schema.columns_size() == 1 && !options.format && !ascii_lower(path).ends_with(".csv")) {
    fail(ErrorKind::kInput,
         "the table has one column, so the upserts' first line could be a header or a key; give "
         "--format csv or --format list");
  }
  options.key = schema.key_column();
  File file = File::open(path);
  const std::string name = file.name();
  const uint64_t before = builder.entries();
  InputStream input(std::move(file), true);
  const v1::TableLayout found = read_table(input, options, builder);
  if (builder.entries() > before && !std::ranges::equal(found.columns(), schema.columns())) {
    fail(ErrorKind::kInput, name, " has ", shown(found), ", and the table has ", shown(schema),
         "; make them the same, in the same order");
  }
}

void read_deletes(const std::string& path, table::Builder& builder) {
  File file = File::open(path);
  const std::string name = file.name();
  InputStream input(std::move(file), true);
  naming_input(name, [&] {
    for (LineReader lines(input); lines.next_filled();) {
      builder.remove(lines.line(), lines.number());
    }
  });
}

void carry_over(const Database& earlier, table::Builder& builder) {
  const v1::Manifest& manifest = earlier.manifest();
  Progress progress("reading the table", manifest.record_count());
  uint64_t records = 0;
  table::for_each_record(manifest, slot_contents(earlier.slots(), manifest.slot_size()),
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
                     const Destination& output) {
  const v1::Manifest& manifest = earlier.manifest();
  open_layout(manifest);
  if (!manifest.has_table()) {
    fail(ErrorKind::kInput, "only a table can be updated, and this database's layout is ",
         manifest.layout(), "; build it again");
  }
  if (!changes.upserts && !changes.deletes) {
    fail(ErrorKind::kInput, "give --upsert, --delete or both");
  }
  if (changes.upserts == "-" && changes.deletes == "-") {
    fail(ErrorKind::kInput, "only one of --upsert and --delete can be standard input");
  }
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  options.key_format = manifest.key_format();
  table::Builder builder(options.for_table(output.scratch_folder));
  if (changes.upserts) read_upserts(*changes.upserts, manifest.table(), options, builder);
  if (changes.deletes) read_deletes(*changes.deletes, builder);
  carry_over(earlier, builder);

  DatabaseWriter writer(output.file, output.scratch_folder);
  const v1::Manifest built = naming_input(changes.upserts.value_or("the table"), [&] {
    return builder.finish(manifest.table(), std::bind_front(&DatabaseWriter::add, &writer));
  });
  return {writer.finish(built), builder.counts()};
}

}  // namespace blindfetch
