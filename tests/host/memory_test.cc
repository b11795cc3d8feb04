#include <gtest/gtest.h>
#include <sys/prctl.h>

#include "base/sizes.h"
#include "host/memory/system_memory.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

TEST(Memory, IsTheLeastThatTheMachineAndEachCgroupLeave) {
  const Folder root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   5000 kB\n");
  EXPECT_EQ(available_memory(root.path()), 5000 * kKiB);

  root.write("proc/self/cgroup", "0::/outer/inner\n");
  root.write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  root.write("sys/fs/cgroup/outer/memory.max", "1000\n");
  root.write("sys/fs/cgroup/outer/memory.current", "900\n");
  root.write("sys/fs/cgroup/outer/memory.stat", "anon 1\ninactive_file 20\nactive_file 300\n");
  EXPECT_EQ(available_memory(root.path()), 420);

  root.write("proc/self/cgroup", "4:memory:/unseen\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "70\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "80\n");
  EXPECT_EQ(available_memory(root.path()), 0);
}

TEST(MemoryDeathTest, IsLockedExactlyWhereThereIsSwapAndThatIsReported) {
  const auto holds = [](const std::string& swaps) {
    const Folder root;
    root.write("proc/swaps", "Filename Type Size Used Priority\n" + swaps);
    const bool safe = keep_memory_off_disk(root.path());
    const std::string status = read_file("/proc/self/status");
    const bool locked = std::stoull(status.substr(status.find("VmLck:") + 6)) > 0;
    return prctl(PR_GET_DUMPABLE) == 0 && (swaps.empty() ? safe && !locked : safe == locked);
  };
  for (const char* swaps : {"", "/swap file 1024 0 -2\n"}) {
    EXPECT_EXIT(std::_Exit(holds(swaps) ? 0 : 1), ::testing::ExitedWithCode(0), "");
  }
}

}  // namespace
}  // namespace blindfetch::testing
