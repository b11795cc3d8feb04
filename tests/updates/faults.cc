// Preloaded, it makes a program's Nth change to the disk go wrong, where N is $FAULT_AT.
//
// With FAULT=kill the program is killed there, halfway through a write. With FAULT=full the disk is
// full from there on. Either way "(fault)" goes to standard error. With FAULT=trace every change is
// named there.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

std::string_view setting(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

void say(std::string_view text) { syscall(SYS_write, STDERR_FILENO, text.data(), text.size()); }

mode_t kind_of(int descriptor) {
  struct stat status{};
  return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 ? status.st_mode & S_IFMT
                                                                       : 0;
}

std::atomic<long> changes = 0;

// Runs `change`, whose argument says whether to do only half.
template <class Change>
long attempt(std::string_view name, Change change) {
  const std::string_view fault = setting("FAULT");
  if (fault == "trace") say(name);
  const long at = std::strtol(setting("FAULT_AT").data(), nullptr, 10);
  const long number = ++changes;
  if (at == 0 || number < at) return change(false);
  if (number == at) say("(fault)");
  if (fault == "kill") {
    if (name == "write ") change(true);
    kill(getpid(), SIGKILL);
    pause();
  }
  if (name == "unlink ") return change(false);
  errno = ENOSPC;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's are reserved
extern "C" {

[[gnu::visibility("default")]] ssize_t write(int descriptor, const void* data, size_t size) {
  const auto change = [&](bool half) {
    return syscall(SYS_write, descriptor, data, half ? size / 2 : size);
  };
  return kind_of(descriptor) == S_IFREG ? attempt("write ", change) : change(false);
}

[[gnu::visibility("default")]] ssize_t pwrite(int descriptor, const void* data, size_t size,
                                              off_t offset) {
  return attempt("write ", [&](bool half) {
    return syscall(SYS_pwrite64, descriptor, data, half ? size / 2 : size, offset);
  });
}

// It does not wait for the disk, which no kill can tell.
[[gnu::visibility("default")]] int fsync(int descriptor) {
  return static_cast<int>(
      attempt(kind_of(descriptor) == S_IFDIR ? "sync-folder " : "sync ", [](bool) { return 0L; }));
}

[[gnu::visibility("default")]] int rename(const char* from, const char* to) noexcept {
  return static_cast<int>(attempt(
      "rename ", [&](bool) { return syscall(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to); }));
}

[[gnu::visibility("default")]] int linkat(int from_folder, const char* from, int to_folder,
                                          const char* to, int flags) noexcept {
  return static_cast<int>(attempt(
      "link ", [&](bool) { return syscall(SYS_linkat, from_folder, from, to_folder, to, flags); }));
}

[[gnu::visibility("default")]] int unlink(const char* path) noexcept {
  return static_cast<int>(
      attempt("unlink ", [&](bool) { return syscall(SYS_unlinkat, AT_FDCWD, path, 0); }));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
