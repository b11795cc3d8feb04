// From a folder to the `files` layout.
#include "base/error.h"
#include "base/text.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/folder_import.h"
#include "layouts/files/builder.h"
#include "layouts/files/reader.h"

namespace blindfetch::files {
namespace {

bool recognizes(BuildJob& job) { return job.is_folder(); }

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  if (!job.is_folder()) {
    fail(ErrorKind::kInput, "--layout files needs a folder, and ", job.input.name(), " is not one");
  }
  if (options.any_for_text() || options.record_size || options.log_key) job.input.refuse_folder();
  job.refuse_batch(kName);
  const FolderOptions walk{job.output.file.id(), Secrets(options.secret_paths, options.token_file),
                           options.hidden, [&](const std::string& name, std::string_view reason) {
                             job.notices << concat("skipped ", printable(name), ": ", reason, '\n');
                           }};
  const Built built = build(find_files(job.input.path, walk), options.slot_size.value_or(0),
                            job.sink(), options.check_bytes());
  return job.writer.finish(built.manifest, built.catalog);
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::files
