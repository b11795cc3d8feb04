// Runs the project's programs as a user would.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace blindfetch::testing {

using Command = std::vector<std::string>;

inline Command operator+(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Of a program in the build's bin folder.
std::string program_path(const std::string& name);

struct Finished {
  int code;  // negative for a signal
  std::string out;
  std::string err;
  uint64_t peak_rss_bytes;
};

enum class ErrorStream : uint8_t { kFile, kTerminal };

// The command's first word names a program in the build's bin folder, or is a whole path. It is
// killed if it outlives this object or the test. It has folders of its own for cache and state,
// with nothing from other processes but the machine's speeds, which are slow to measure.
class Process {
 public:
  explicit Process(const Command& command, std::string_view input = "",
                   ErrorStream errors = ErrorStream::kFile);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Of a server: waits for its "listening on" line and returns the address.
  std::string address();
  // Waits until standard error has held `text` that many times.
  void await_log(const std::string& text, size_t times = 1);
  std::string log() const { return read_file(folder_ / "err"); }
  pid_t id() const { return id_; }
  void signal(int number) const;
  Finished wait();

 private:
  void require_running();

  Folder folder_;
  pid_t id_ = 0;
  int terminal_ = -1;
};

inline Finished run(const Command& command, std::string_view input = "") {
  return Process(command, input).wait();
}

// Sets this process's XDG_CACHE_HOME, or another such variable, while it lives, for tests that call
// the client library.
class ScopedCacheHome {
 public:
  explicit ScopedCacheHome(const std::string& folder, const char* variable = "XDG_CACHE_HOME");
  ScopedCacheHome(const ScopedCacheHome&) = delete;
  ScopedCacheHome& operator=(const ScopedCacheHome&) = delete;
  ~ScopedCacheHome();

 private:
  const char* variable_;
  std::optional<std::string> old_;
};

// The memory that a live process has resident.
uint64_t resident_bytes(pid_t id);

// A port on loopback that nothing had a moment ago.
std::string free_address();

// The body of an HTTP server's page, or nothing where that fails.
std::string http_get(const std::string& url);

// `blindfetch-server serve` on a free port.
class Served {
 public:
  explicit Served(const Command& arguments);

  // Runs `blindfetch` against it.
  Finished client(Command arguments, std::string_view input = "") const;

  Process process;
  std::string address;
};

}  // namespace blindfetch::testing
