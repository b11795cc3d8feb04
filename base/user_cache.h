// Where the programs keep what they can make or download again.
#pragma once

#include <filesystem>

namespace blindfetch {

// Returns $XDG_CACHE_HOME/blindfetch, or else ~/.cache/blindfetch, which may not exist yet. Returns
// an empty path if the environment gives neither as an absolute path.
std::filesystem::path user_cache_folder();

}  // namespace blindfetch
