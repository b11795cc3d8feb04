// The names of a database's cache files, and the removal of those that hold another version.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace blindfetch {

// Returns the default cache folder of a database file.
std::filesystem::path cache_folder_beside(const std::filesystem::path& database);

// Returns the prefix of the cache files' paths for one version of a database or of a partition. It
// is empty if `folder` is.
std::filesystem::path cache_prefix(const std::filesystem::path& folder, const std::string& name,
                                   const std::string& version);

// Removes the cache files of database `name` that hold none of `versions`, since they would keep
// records that have been deleted. Other databases' files stay, and errors are ignored.
void remove_other_caches(const std::filesystem::path& folder, const std::string& name,
                         const std::set<std::string>& versions);

}  // namespace blindfetch
