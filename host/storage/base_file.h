// The file that holds the base of a delta.
//
// The first delta takes the database's own path, and the file that was there stays beside it under
// a second name. So no file is ever changed in place, every step is one link or rename, and neither
// file can be missing unnoticed.
#pragma once

#include "host/storage/database.h"

namespace blindfetch {

// Returns the absolute path of the file that a path leads to. Its companions lie beside that.
std::filesystem::path without_links(const std::filesystem::path& path);

// Returns where the base with this version lies for the database at `path`: DB.VERSION.base, beside
// the file that any links lead to.
std::filesystem::path base_path(const std::filesystem::path& path, std::string_view version);

// Returns whether a path is named as a base is.
bool is_named_as_base(const std::filesystem::path& path);

// Gives the database that is at `path` its name as a base too, so that it survives a power cut.
// Throws kInput if the file system or the file's owner does not allow that.
void link_as_base(const std::filesystem::path& path, const Database& database);

// Returns the files beside `path` that are named as its bases.
std::vector<std::filesystem::path> bases_beside(const std::filesystem::path& path);

// Removes every base of the database at `path` but that of `current`, the manifest in its file. The
// caller must keep other writers out. Errors are ignored.
void remove_other_bases(const std::filesystem::path& path, const v1::Manifest& current);

}  // namespace blindfetch
