#include "host/memory/system_memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/cgroup.h"
#include "base/sizes.h"
#include "base/thread_pool.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

// The names of a cgroup's files, in one version of that interface.
struct MemoryFiles {
  const char* limit;
  const char* usage;
  const char* cached[2];
};

constexpr MemoryFiles kV1Files{"memory.limit_in_bytes",
                               "memory.usage_in_bytes",
                               {"total_active_file ", "total_inactive_file "}};
constexpr MemoryFiles kV2Files{"memory.max", "memory.current", {"active_file ", "inactive_file "}};

uint64_t room_in(const Cgroup& group) {
  const MemoryFiles& names = group.version == Cgroup::Version::kV1 ? kV1Files : kV2Files;
  const std::optional<uint64_t> limit = number_in(group.folder / names.limit);
  if (!limit) return UINT64_MAX;
  uint64_t used = number_in(group.folder / names.usage).value_or(0);
  for (const char* label : names.cached) {
    used -= std::min(used, number_in(group.folder / "memory.stat", label).value_or(0));
  }
  return *limit - std::min(*limit, used);
}

}  // namespace

uint64_t available_memory(const fs::path& root) {
  uint64_t room =
      number_in(root / "proc/meminfo", "MemAvailable:").value_or(UINT64_MAX / kKiB) * kKiB;
  for (const Cgroup& group : enclosing_cgroups("memory", root)) {
    room = std::min(room, room_in(group));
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

void limit_allocator_arenas() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it takes the allocator's own lock
  mallopt(M_ARENA_MAX, std::max(2, static_cast<int>(available_threads())));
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
