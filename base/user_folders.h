// Where the programs keep things between commands.
#pragma once

#include <filesystem>

namespace blindfetch {

// Returns $XDG_CACHE_HOME/blindfetch, or else ~/.cache/blindfetch, which may not exist yet. Returns
// an empty path if the environment gives neither as an absolute path.
std::filesystem::path user_cache_folder();

// Does the same with $XDG_STATE_HOME and ~/.local/state, for what cannot be made again.
std::filesystem::path user_state_folder();

}  // namespace blindfetch
