// From a list of hashes, or a folder of its ranges, to the `hashes` layout.
#include "base/error.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/hashes_import.h"

namespace blindfetch::hashes {
namespace {

bool takes(const BuildOptions& options) {
  return !options.any_for_tables() && !options.record_size;
}

bool recognizes(BuildJob& job) {
  if (!takes(job.options)) return false;
  return job.is_folder()
             ? looks_like_hashes(RangeFolder{job.input.path, job.options.encoding}, job.notices)
             : looks_like_hashes(job.text());
}

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  if (!takes(options) || options.log_key) {
    fail(ErrorKind::kInput,
         "the layout hashes takes no option but --slot-size, --batch, --encoding and "
         "--on-duplicate");
  }
  const table::BuildOptions settings = options.for_table(job.output.scratch_folder);
  return job.writer.finish(job.is_folder()
                               ? build_hashes(RangeFolder{job.input.path, options.encoding},
                                              settings, options.force, job.sink(), job.notices)
                               : build_hashes(job.text(), settings, options.force, job.sink()));
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::hashes
