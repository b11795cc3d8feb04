#include "base/user_folders.h"

#include <cstdlib>

namespace blindfetch {
namespace {

std::filesystem::path user_folder(const char* variable, const char* under_home) {
  const char* given = secure_getenv(variable);
  const char* home = secure_getenv("HOME");
  std::filesystem::path folder = given != nullptr ? given : "";
  if (!folder.is_absolute() && home != nullptr) folder = std::filesystem::path(home) / under_home;
  return folder.is_absolute() ? folder / "blindfetch" : "";
}

}  // namespace

std::filesystem::path user_cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }

std::filesystem::path user_state_folder() { return user_folder("XDG_STATE_HOME", ".local/state"); }

}  // namespace blindfetch
