// Finds the files of a directory tree.
#pragma once

#include <filesystem>
#include <functional>

#include "base/file.h"
#include "ingest/readers/secrets.h"
#include "layouts/files/builder.h"

namespace blindfetch {

// What a search of a folder leaves out, and the function that is told of each such file.
struct FolderOptions {
  FileId output;  // the database that is being written may lie within the tree
  Secrets secrets;
  bool hidden;  // whether to take dot-names and private keys
  std::function<void(const std::string& name, std::string_view reason)> on_skip;
};

// Returns the regular files, and the links to those within the tree. Throws kInput if a part of the
// tree cannot be read. Opening a source throws if its file has changed since, so a link put in its
// place is never followed.
std::vector<files::Source> find_files(const std::filesystem::path& folder,
                                      const FolderOptions& options);

}  // namespace blindfetch
