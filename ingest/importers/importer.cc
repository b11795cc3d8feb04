#include "ingest/importers/importer.h"

#include "base/error.h"
#include "base/file_kind.h"
#include "ingest/readers/unpack.h"

namespace blindfetch {

BuildJob::BuildJob(Input input, const BuildOptions& options, const Destination& output,
                   std::ostream& notices)
    : input(std::move(input)),
      options(options),
      output(output),
      notices(notices),
      writer(output.file, output.scratch_folder, options.batch.value_or(0), options.signing_key),
      is_folder_(!this->input.file) {}

InputStream& BuildJob::text() {
  if (text_) return *text_;
  InputStream& text = text_.emplace(input.take_file());
  prepare_text(text);
  return text;
}

void BuildJob::prepare_text(InputStream& stream) const {
  open_as_text(stream, options.encoding, {output.scratch_folder, &notices});
  // The check of the file itself cannot see into an archive.
  const FileKind kind = kind_of_start(stream.start());
  if (is_secret(kind) && !options.hidden) {
    fail(ErrorKind::kInput, stream.name(), " is not for publishing: it holds ", name_of(kind),
         "; --hidden takes it");
  }
}

void BuildJob::refuse_batch(std::string_view layout) const {
  if (!options.batch) return;
  fail(ErrorKind::kInput, "--batch is for tables, hashes and arrays, and this input's layout is ",
       layout);
}

}  // namespace blindfetch
