#include "base/user_cache.h"

#include <cstdlib>

namespace blindfetch {

std::filesystem::path user_cache_folder() {
  const char* cache = secure_getenv("XDG_CACHE_HOME");
  const char* home = secure_getenv("HOME");
  std::filesystem::path folder = cache != nullptr ? cache : "";
  if (!folder.is_absolute() && home != nullptr) folder = std::filesystem::path(home) / ".cache";
  return folder.is_absolute() ? folder / "blindfetch" : "";
}

}  // namespace blindfetch
