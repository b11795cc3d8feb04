// From records to the `sorted` layout.
#include "ingest/importers/record_settings.h"
#include "layouts/sorted/builder.h"

namespace blindfetch::sorted {
namespace {

bool recognizes(BuildJob& job) { return job.options.range || job.options.sorted; }

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  if (options.keywords || options.partition || !options.show.empty() || options.search_words) {
    fail(ErrorKind::kInput,
         "--range and --sorted do not go with --keywords, --show or --partition");
  }
  if (options.range && (options.key || options.key_format || options.page)) {
    fail(ErrorKind::kInput,
         "with --range the ranges are the keys; leave out --key, --key-format and --page");
  }
  if (options.range == "") fail(ErrorKind::kInput, "--range needs the names of its columns");

  std::unique_ptr<Builder> builder;
  std::string implied_format;
  read_records(job, {[&](v1::TableLayout schema) {
                       table::BuildOptions settings = record_settings(job, implied_format, schema);
                       builder = std::make_unique<Builder>(std::move(settings), schema,
                                                           options.page.value_or(kDefaultPageKeys));
                     },
                     [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                       builder->add(key, cells, line);
                     },
                     [&](std::string_view format) { implied_format = format; }});
  return job.writer.finish(
      naming_input(input_name(job), [&] { return builder->finish(job.sink()); }));
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::sorted
