// From CSV, TSV or JSON Lines to a table.
#include "base/error.h"
#include "base/text.h"
#include "ingest/importers/importer.h"
#include "ingest/table_writer.h"

namespace blindfetch::table {
namespace {

void note_unfiled(const InputStream& input, const Builder& builder) {
  const Unfiled& unfiled = builder.unfiled();
  if (unfiled.records > 0) {
    input.note(concat("records with no word in ", quote(builder.schema().key_column()),
                      ", which no search finds: ", unfiled.records));
  }
  if (unfiled.words == 0) return;
  std::vector<std::string> shown(unfiled.some_words.size());
  std::ranges::transform(unfiled.some_words, shown.begin(), quote);
  input.note(concat(
      "words whose records pass --max-value ", format_size(builder.options().max_value),
      ", for which a search gives only their number: ", unfiled.words, ", such as ", join(shown)));
}

bool recognizes(BuildJob& /*job*/) { return true; }

v1::Manifest build_from(BuildJob& job) {
  const blindfetch::BuildOptions& options = job.options;
  InputStream& input = job.text();
  if (options.record_size) fail(ErrorKind::kInput, "a table takes no --record-size");
  if (options.keywords && (options.key || options.key_format || options.on_duplicate)) {
    fail(
        ErrorKind::kInput,
        "with --keywords the words are the keys; leave out --key, --key-format and --on-duplicate");
  }
  if (options.keywords == "") fail(ErrorKind::kInput, "--keywords needs a column's name");
  std::unique_ptr<Builder> builder;
  uint64_t records = 0;
  import_table(input, options.source(),
               {[&](v1::TableLayout schema) {
                  const table::BuildOptions settings = options.for_table(job.output.scratch_folder);
                  settings.save_rules(schema);
                  builder = std::make_unique<Builder>(settings, std::move(schema));
                },
                [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                  builder->add(key, cells, line);
                  ++records;
                }});
  return naming_input(input.name(), [&] {
    if (records > 0 && builder->unfiled().records == records) {
      fail(ErrorKind::kInput, "no record has a word in ", quote(builder->schema().key_column()));
    }
    v1::Manifest manifest = write_table(*builder, job.writer);
    note_unfiled(input, *builder);
    return manifest;
  });
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::table
