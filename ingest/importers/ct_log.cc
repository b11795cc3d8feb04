// From a Certificate Transparency log's entries to the `ct-log` layout.
#include "base/error.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/log_import.h"
#include "layouts/ct_log/builder.h"
#include "layouts/ct_log/reader.h"

namespace blindfetch::ct_log {
namespace {

bool recognizes(BuildJob& job) {
  return !job.options.any_for_tables() && !job.options.on_duplicate && looks_like_log(job.text());
}

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  InputStream& input = job.text();
  if (options.any_for_tables() || options.on_duplicate || options.record_size) {
    fail(ErrorKind::kInput, "the layout ct-log takes no option but --slot-size and --encoding");
  }
  job.refuse_batch(kName);
  Builder builder(job.output.scratch_folder);
  naming_input(input.name(), [&] {
    import_log(input, [&](ByteView leaf) { builder.add(leaf); }, options.force);
  });
  const Built built = builder.finish(options.slot_size.value_or(0), job.sink());
  return job.writer.finish(built.manifest, built.catalog);
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::ct_log
