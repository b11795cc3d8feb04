// The file of --rejects, which takes the records whose keys are unfit.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Writes records in a form that can be built again: a list as a list, JSON as JSON Lines, and cells
// as CSV with a header, or as TSV where the file's name would make CSV a list. The file appears
// only on `publish`.
class RejectsFile {
 public:
  // Throws kInput if `path` is one of the paths in `kept`, where "-" is standard input, or holds a
  // database or a key.
  RejectsFile(const std::string& path, std::span<const std::string> kept);

  // Takes the form of the records, and must come before the rest.
  void start(const v1::TableLayout& schema, bool is_list);
  void add(std::span<const std::string> cells);

  // Replaces any earlier file, even if there were no records, since its records would be stale.
  void publish();

 private:
  void write_row(std::span<const std::string> cells, bool is_header);

  std::string extension_;
  OutputFile output_;
  char delimiter_ = 0;  // none where a record is one line as it stands
  std::string pending_;
};

}  // namespace blindfetch
