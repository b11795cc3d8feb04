// How a user's input becomes the slots of one layout. Each layout in layouts/registry.inc has a
// file of its name in this folder.
#pragma once

#include "host/storage/database_writer.h"
#include "ingest/build.h"

namespace blindfetch {

// One of the files that a build's records come from.
struct RecordOrigin {
  std::string name;
  uint64_t offset = 0;             // what is added to the number of each of its records
  std::string_view unit = "line";  // the word for what those numbers count
};

// One build: what it reads, and where it writes.
class BuildJob {
 public:
  // Takes the arguments of `build_database`. All but the input must outlive the job.
  BuildJob(Input input, const BuildOptions& options, const Destination& output,
           std::ostream& notices);

  // Returns whether the input is a folder. If not, it is a file or standard input.
  bool is_folder() const { return is_folder_; }

  // Returns the input file, unpacked, as UTF-8 text. The first call takes it out of `input`, and
  // throws as `open_as_text` does.
  InputStream& text();

  // Does to a further input what `text` does to the first. Both throw kInput for a private key,
  // unless the options take one.
  void prepare_text(InputStream& stream) const;

  // Throws kInput if the options ask for a batch code, which the named layout cannot have.
  void refuse_batch(std::string_view layout) const;

  // Returns a sink that gives slots to `writer`.
  SlotSink sink() { return std::bind_front(&DatabaseWriter::add, &writer); }

  Input input;
  const BuildOptions& options;
  const Destination& output;
  std::ostream& notices;
  DatabaseWriter writer;
  std::vector<RecordOrigin> origins;  // those that `read_records` has reached

 private:
  bool is_folder_;
  std::optional<InputStream> text_;
};

// One layout's way of building a database. Its file defines `importer()` to return it.
struct Importer {
  // Returns whether an input is for this layout, where --layout names none. It may peek at the
  // text.
  bool (*recognizes)(BuildJob& job);
  // Writes the whole database, and returns its manifest. Throws kInput for an input or an option
  // that the layout does not take.
  v1::Manifest (*build)(BuildJob& job);
};

#define BLINDFETCH_LAYOUT(name) \
  namespace name {              \
  Importer importer();          \
  }
#include "layouts/registry.inc"
#undef BLINDFETCH_LAYOUT

}  // namespace blindfetch
