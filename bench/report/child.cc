#include "bench/report/child.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace blindfetch::bench {
namespace {

std::optional<std::string> program_in(const std::filesystem::path& folder, std::string_view name) {
  const std::string path = folder / name;
  return access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

}  // namespace

std::optional<std::string> sibling_program(std::string_view name) {
  return program_in(std::filesystem::read_symlink("/proc/self/exe").parent_path(), name);
}

std::optional<std::string> program_on_path(std::string_view name) {
  const char* path = secure_getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.starts_with('/')) continue;
    if (auto program = program_in(folder, name)) return program;
  }
  return std::nullopt;
}

std::string run_child(std::vector<std::string> command, std::string_view input) {
  File in = File::temporary();
  in.write_at(0, bytes_of(input));
  const File out = File::temporary();
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  pid_t id = 0;
  const int error = posix_spawn(&id, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(ErrorKind::kUnavailable, "cannot run ", quote(command[0]), ": ", system_message(error));
  }
  int status = -1;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) {
    const bool was_wrong =
        WIFEXITED(status) && WEXITSTATUS(status) == exit_code(ErrorKind::kVerification);
    fail(was_wrong ? ErrorKind::kVerification : ErrorKind::kUnavailable, quote(command[0]),
         " failed");
  }
  std::string text(out.size(), 0);
  out.read_at(0, writable_bytes_of(text));
  return text;
}

}  // namespace blindfetch::bench
