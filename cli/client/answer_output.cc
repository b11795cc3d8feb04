#include "cli/client/answer_output.h"

#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/sizes.h"

namespace blindfetch {
namespace {

[[noreturn]] void refuse_retry(const Error& error) {
  fail(ErrorKind::kVerification, error.what(),
       "; do not retry at once, since that could show the server how long the answer is");
}

}  // namespace

AnswerOutput::AnswerOutput(const std::optional<std::string>& path)
    : standard_(dup(STDOUT_FILENO), "standard output") {
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file sizes is an error
  if (path && *path != "-") {
    require_replaceable(*path, FileKind::kOther);
    file_.emplace(*path);
  }
  // An output that takes nothing at all shows now, whatever the keys.
  if (::write(target().descriptor(), "", 0) != 0) {
    fail(ErrorKind::kUnavailable, "cannot write ", target().name(), ": ", system_message(errno));
  }
}

bool AnswerOutput::is_terminal() const { return !file_ && isatty(STDOUT_FILENO) == 1; }

void AnswerOutput::write(std::string_view text) {
  held_ += text;
  if (held_.size() >= 64 * kKiB) flush();
}

void AnswerOutput::flush() {
  try {
    target().write(bytes_of(held_));
  } catch (const Error& error) {
    refuse_retry(error);
  }
  held_.clear();
}

void AnswerOutput::finish(bool is_whole) {
  flush();
  try {
    if (file_ && is_whole) file_->publish();
  } catch (const Error& error) {
    refuse_retry(error);
  }
}

}  // namespace blindfetch
