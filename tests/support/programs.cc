#include "tests/support/programs.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "server/listener.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;

Command serve_command(const Command& arguments) {
  Command command{"blindfetch-server", "serve", "--listen", "127.0.0.1:0"};
  if (fs::exists("/proc/swaps") && std::ranges::count(read_file("/proc/swaps"), '\n') > 1)
    command.emplace_back("--allow-swap");
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

// The one that the test presets name.
fs::path shared_cache_home() { return program_path("../cache"); }

void copy_speeds(const fs::path& from_cache_home, const fs::path& to_cache_home) {
  std::error_code ignored;
  fs::create_directories(to_cache_home / "blindfetch", ignored);
  for (const auto& entry : fs::directory_iterator(from_cache_home / "blindfetch", ignored)) {
    const fs::path& file = entry.path();
    if (!file.filename().string().starts_with("speeds-")) continue;
    fs::copy_file(file, to_cache_home / "blindfetch" / file.filename(), ignored);
  }
}

std::vector<char*> pointers_to(Command& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): tests set it before they start any look-up
ScopedCacheHome::ScopedCacheHome(const std::string& folder, const char* variable)
    : variable_(variable) {
  if (const char* old = std::getenv(variable)) old_ = old;
  setenv(variable, folder.c_str(), 1);
}

ScopedCacheHome::~ScopedCacheHome() {
  if (old_) {
    setenv(variable_, old_->c_str(), 1);
  } else {
    unsetenv(variable_);
  }
}
// NOLINTEND(concurrency-mt-unsafe)

std::string program_path(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / "../bin" / name;
}

uint64_t resident_bytes(pid_t id) {
  uint64_t pages = 0;
  std::ifstream(concat("/proc/", id, "/statm")) >> pages >> pages;
  return pages * 4096;
}

std::string free_address() { return Listener({"127.0.0.1", 0}, 1).address().to_string(); }

std::string http_get(const std::string& url) {
  return run({"/usr/bin/env", "curl", "--silent", "--fail", "--noproxy", "*", url}).out;
}

Process::Process(const Command& command, std::string_view input, ErrorStream errors) {
  Command words = command;
  words[0] = program_path(words[0]);
  const std::vector<char*> arguments = pointers_to(words);

  copy_speeds(shared_cache_home(), folder_ / "cache");
  Command variables{"XDG_CACHE_HOME=" + (folder_ / "cache"),
                    "XDG_STATE_HOME=" + (folder_ / "state")};
  for (const char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (text.starts_with("XDG_CACHE_HOME=") || text.starts_with("XDG_STATE_HOME=")) continue;
    variables.emplace_back(text);
  }
  const std::vector<char*> environment = pointers_to(variables);

  const auto create = [&](const char* name) {
    return open(folder_.write(name, "").c_str(), O_WRONLY | O_CLOEXEC);
  };
  const File in = File::open(folder_.write("in", input));
  const File out(create("out"), "out");
  File err(create("err"), "err");
  if (int other_end = -1; errors == ErrorStream::kTerminal) {
    if (openpty(&terminal_, &other_end, nullptr, nullptr, nullptr) != 0) {
      throw std::runtime_error("cannot open a terminal");
    }
    err = File(other_end, "terminal");
  }
  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot fork");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(in.descriptor(), STDIN_FILENO);
  dup2(out.descriptor(), STDOUT_FILENO);
  dup2(err.descriptor(), STDERR_FILENO);
  execve(arguments[0], arguments.data(), environment.data());
  _exit(127);
}

Process::~Process() {
  if (id_ > 0) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  if (terminal_ >= 0) close(terminal_);
  copy_speeds(folder_ / "cache", shared_cache_home());
}

std::string Process::address() {
  constexpr std::string_view kStart = "listening on ";
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    const std::string out = read_file(folder_ / "out");
    if (out.starts_with(kStart) && out.ends_with('\n')) {
      return out.substr(kStart.size(), out.size() - kStart.size() - 1);
    }
    require_running();
  }
}

void Process::await_log(const std::string& text, size_t times) {
  for (size_t tries = 0; tries < 6000; ++tries) {
    const std::string log = read_file(folder_ / "err");
    size_t seen = 0;
    for (size_t at = log.find(text); at != std::string::npos; at = log.find(text, at + 1)) ++seen;
    if (seen >= times) return;
    require_running();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw std::runtime_error("the log never had " + text + ": " + read_file(folder_ / "err"));
}

void Process::require_running() {
  if (waitpid(id_, nullptr, WNOHANG) == 0) return;
  id_ = 0;
  throw std::runtime_error("the server stopped: " + read_file(folder_ / "err"));
}

void Process::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

Finished Process::wait() {
  std::string shown;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; terminal_ >= 0 && (size = read(terminal_, piece.data(), 4096)) > 0;) {
    shown.append(piece.data(), static_cast<size_t>(size));
  }
  int status = 0;
  rusage usage{};
  if (id_ <= 0 || wait4(std::exchange(id_, 0), &status, 0, &usage) < 0) {
    throw std::runtime_error("the process is gone");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(folder_ / "out"),
          shown + read_file(folder_ / "err"), static_cast<uint64_t>(usage.ru_maxrss) * 1024};
}

Served::Served(const Command& arguments)
    : process(serve_command(arguments)), address(process.address()) {}

Finished Served::client(Command arguments, std::string_view input) const {
  arguments.insert(arguments.begin() + 1, {"--server", address});
  arguments.insert(arguments.begin(), "blindfetch");
  return run(arguments, input);
}

}  // namespace blindfetch::testing
