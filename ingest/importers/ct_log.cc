// From a Certificate Transparency log's tiles or entries to the `ct-log` layout.
#include "base/error.h"
#include "base/text.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/log_import.h"
#include "ingest/readers/tiles_import.h"
#include "layouts/ct_log/builder.h"
#include "layouts/ct_log/checkpoint.h"
#include "layouts/ct_log/reader.h"

namespace blindfetch::ct_log {
namespace {

bool recognizes(BuildJob& job) {
  if (job.is_folder()) return looks_like_tiles(job.input.path);
  return !job.options.any_for_tables() && !job.options.on_duplicate &&
         (looks_like_log(job.text()) || starts_as_checkpoint(job.text().start()));
}

void read_entries(BuildJob& job, Builder& builder) {
  InputStream& input = job.text();
  if (starts_as_checkpoint(input.start())) {
    fail(ErrorKind::kInput, printable(input.name()),
         " is a log's checkpoint; give the folder that has it and the log's tiles");
  }
  if (job.options.log_key) {
    fail(ErrorKind::kInput, "--log-key checks the checkpoint in a folder of tiles, and ",
         printable(input.name()), " is not a folder");
  }
  naming_input(input.name(), [&] {
    import_log(input, [&](ByteView leaf) { builder.add(leaf); }, job.options.force);
  });
}

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  if (options.any_for_tables() || options.on_duplicate || options.record_size ||
      (job.is_folder() && options.encoding)) {
    fail(ErrorKind::kInput, "the layout ct-log takes no option but --slot-size and ",
         job.is_folder() ? "--log-key" : "--encoding");
  }
  job.refuse_batch(kName);
  Builder builder(job.output.scratch_folder);
  if (job.is_folder()) {
    import_tiles(job.input.path, options.log_key, builder, job.notices);
  } else {
    read_entries(job, builder);
  }
  const Built built =
      builder.finish(options.slot_size.value_or(0), job.sink(), options.check_bytes());
  return job.writer.finish(built.manifest, built.catalog);
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::ct_log
