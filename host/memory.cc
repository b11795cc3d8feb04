#include "host/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/sizes.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

// The number after `label` on the first line that starts with it.
std::optional<uint64_t> number_in(const fs::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    if (uint64_t number = 0; std::istringstream(line.substr(label.size())) >> number) return number;
    break;
  }
  return std::nullopt;
}

// The names of a cgroup's files, in one version of that interface.
struct Hierarchy {
  const char* marker;  // what precedes the path in /proc/self/cgroup
  const char* mount;
  const char* limit;
  const char* usage;
  const char* cached[2];
};

constexpr Hierarchy kHierarchies[]{
    {"::", "sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}}};

uint64_t room_in(const fs::path& group, const Hierarchy& names) {
  const std::optional<uint64_t> limit = number_in(group / names.limit);
  if (!limit) return UINT64_MAX;
  uint64_t used = number_in(group / names.usage).value_or(0);
  for (const char* label : names.cached) {
    used -= std::min(used, number_in(group / "memory.stat", label).value_or(0));
  }
  return *limit - std::min(*limit, used);
}

}  // namespace

uint64_t available_memory(const fs::path& root) {
  uint64_t room =
      number_in(root / "proc/meminfo", "MemAvailable:").value_or(UINT64_MAX / kKiB) * kKiB;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const Hierarchy& names : kHierarchies) {
      const size_t marker = line.find(names.marker);
      if (marker == std::string::npos) continue;
      // A container sees its own group at the mount, whatever the path says.
      fs::path group = root / names.mount;
      room = std::min(room, room_in(group, names));
      for (const fs::path& step :
           fs::path(line.substr(marker + std::strlen(names.marker))).relative_path()) {
        room = std::min(room, room_in(group /= step, names));
      }
    }
  }
  return room;
}

void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): it takes the allocator's own lock
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);  // or a thread's empty heaps would be unmapped
  // NOLINTEND(concurrency-mt-unsafe)
}

bool keep_memory_off_disk(const std::filesystem::path& root) {
  // The limit alone does not stop a core that is piped to a program.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_DUMPABLE, 0);

  std::ifstream swaps(root / "proc/swaps");
  std::string line;
  std::getline(swaps, line);  // the heading
  if (!std::getline(swaps, line)) return true;
  // Under any limit, some later allocation would fail.
  const rlimit all{RLIM_INFINITY, RLIM_INFINITY};
  return setrlimit(RLIMIT_MEMLOCK, &all) == 0 &&
         mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0;
}

}  // namespace blindfetch
