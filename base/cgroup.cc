#include "base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

// Returns whether a comma-separated list has `name` as an item.
bool lists(std::string_view list, std::string_view name) {
  return concat(',', list, ',').find(concat(',', name, ',')) != std::string::npos;
}

struct Mount {
  fs::path folder;
  fs::path group;  // the group at the mount's root; in a container, that may be its own
};

// Returns where the controller's hierarchy is mounted, or the usual place if the kernel lists none.
Mount find_mount(Cgroup::Version version, std::string_view controller, const fs::path& root) {
  const bool is_v2 = version == Cgroup::Version::kV2;
  Mount found{fs::path("/sys/fs/cgroup") / (is_v2 ? "" : controller), "/"};
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const size_t dash = line.find(" - ");
    if (dash == std::string::npos) continue;
    std::string unused;
    std::string type;
    std::string options;
    std::istringstream(line.substr(dash + 3)) >> type >> unused >> options;
    // A later mount covers an earlier one.
    if (is_v2 ? type == "cgroup2" : type == "cgroup" && lists(options, controller)) {
      std::istringstream(line) >> unused >> unused >> unused >> found.group >> found.folder;
    }
  }
  return found;
}

std::optional<size_t> quota_of(const Cgroup& group) {
  // Having no quota is written "max" or -1.
  int64_t quota = 0;
  int64_t period = 0;
  if (group.version == Cgroup::Version::kV2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return divide_up(static_cast<size_t>(quota), static_cast<size_t>(period));
}

}  // namespace

std::vector<Cgroup> enclosing_cgroups(std::string_view controller, const fs::path& root) {
  std::vector<Cgroup> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    if (!controllers.empty() && !lists(controllers, controller)) continue;
    const auto version = controllers.empty() ? Cgroup::Version::kV2 : Cgroup::Version::kV1;
    const Mount mount = find_mount(version, controller, root);
    fs::path folder = root / mount.folder.relative_path();
    groups.push_back({folder, version});
    for (const fs::path& step : fs::path(path).lexically_relative(mount.group)) {
      if (step == "." || step == "..") break;  // the mount shows no more of the path
      groups.push_back({folder /= step, version});
    }
  }
  return groups;
}

std::optional<size_t> cpu_quota(const fs::path& root) {
  std::optional<size_t> least;
  for (const Cgroup& group : enclosing_cgroups("cpu", root)) {
    if (const auto quota = quota_of(group)) least = std::min(*quota, least.value_or(SIZE_MAX));
  }
  return least;
}

std::optional<uint64_t> number_in(const fs::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    if (uint64_t number = 0; std::istringstream(line.substr(label.size())) >> number) return number;
    break;
  }
  return std::nullopt;
}

}  // namespace blindfetch
