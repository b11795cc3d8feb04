#include "ingest/importers/importer.h"

namespace blindfetch {

BuildJob::BuildJob(Input input, const BuildOptions& options, const Destination& output,
                   std::ostream& notices)
    : input(std::move(input)),
      options(options),
      output(output),
      notices(notices),
      writer(output.file, output.scratch_folder),
      is_folder_(!this->input.file) {}

InputStream& BuildJob::text() {
  if (text_) return *text_;
  InputStream& text = text_.emplace(input.take_file());
  text.take_as_text(options.encoding, &notices);
  return text;
}

}  // namespace blindfetch
