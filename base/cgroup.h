// The control groups whose limits bind this process, under either version of Linux's interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace blindfetch {

// One control group: the folder that has its limits as files, and the version of their format.
struct Cgroup {
  enum class Version : uint8_t { kV1, kV2 };

  std::filesystem::path folder;
  Version version;
};

// Returns the process's groups for a controller such as "cpu", and every visible group above them.
// A folder may lack that controller's files. `root` is the folder that has /proc and /sys.
std::vector<Cgroup> enclosing_cgroups(std::string_view controller,
                                      const std::filesystem::path& root);

// Returns the least quota of processor time among the enclosing groups, in whole processors rounded
// up, or nothing if no group has one.
std::optional<size_t> cpu_quota(const std::filesystem::path& root);

// Returns the number after `label` on the first line that starts with it, in a file that the kernel
// writes. Returns nothing if the file, the line or the number is missing.
std::optional<uint64_t> number_in(const std::filesystem::path& path, std::string_view label = "");

}  // namespace blindfetch
