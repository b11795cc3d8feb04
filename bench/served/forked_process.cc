#include "bench/served/forked_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/progress.h"

namespace blindfetch::bench {
namespace {

// A message is its length in 8 bytes, and then CBOR.
void write_message(File& pipe, const Json& message) {
  const std::vector<uint8_t> body = Json::to_cbor(message);
  Bytes bytes;
  append_le(bytes, uint64_t{body.size()});
  append(bytes, body);
  pipe.write(bytes);
}

// Returns nothing if the other process has gone.
std::optional<Json> read_message(File& pipe) {
  std::array<uint8_t, sizeof(uint64_t)> length{};
  if (pipe.read(length) < length.size()) return std::nullopt;
  std::vector<uint8_t> body(load_le<uint64_t>(length.data()));
  if (pipe.read(body) < body.size()) return std::nullopt;
  return Json::from_cbor(body);
}

Json outcome_of(const std::function<Json(const Json&)>& answer, const Json& request) {
  try {
    return {{"answer", answer(request)}};
  } catch (const Error& error) {
    return {{"error", error.what()}, {"kind", error.kind()}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}, {"kind", ErrorKind::kUnavailable}};
  }
}

// The stack and the buffered output are copies of the parent's, so this neither returns nor
// unwinds.
[[noreturn]] void answer_requests(pid_t parent, File& requests, File& answers,
                                  const std::function<Json(const Json&)>& answer) {
  // The parent may have died before the signal was asked for.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  Progress::set_display(nullptr);
  try {
    while (const std::optional<Json> request = read_message(requests)) {
      write_message(answers, outcome_of(answer, *request));
    }
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

ForkedProcess::Pipe ForkedProcess::make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorKind::kUnavailable, "cannot make a pipe: ", system_message(errno));
  }
  return {{ends[0], "a pipe"}, {ends[1], "a pipe"}};
}

ForkedProcess::ForkedProcess(std::string name, const std::function<Json(const Json&)>& answer)
    : name_(std::move(name)) {
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) fail(ErrorKind::kUnavailable, "cannot start ", name_, ": ", system_message(errno));
  if (id == 0) answer_requests(parent, requests_.reader, answers_.writer, answer);
  id_ = id;
  answers_.writer = File(-1, "");  // so that the child's death ends the pipe
}

Json ForkedProcess::ask(const Json& request, const std::function<void()>& while_waiting) {
  write_message(requests_.writer, request);
  pollfd readable{answers_.reader.descriptor(), POLLIN, 0};
  do {
    while_waiting();
  } while (poll(&readable, 1, 20) == 0);
  std::optional<Json> outcome = read_message(answers_.reader);
  if (!outcome) {
    end();
    if (WIFSIGNALED(status_)) {
      fail(ErrorKind::kUnavailable, name_, " was ended by signal ", WTERMSIG(status_));
    }
    fail(ErrorKind::kUnavailable, name_, " exited with code ", WEXITSTATUS(status_));
  }
  if (outcome->contains("error")) {
    fail(outcome->at("kind").get<ErrorKind>(), outcome->at("error").get<std::string>());
  }
  return std::move(outcome->at("answer"));
}

void ForkedProcess::end() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  while (waitpid(id_, &status_, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
}

}  // namespace blindfetch::bench
