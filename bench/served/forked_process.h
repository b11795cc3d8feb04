// A second process of this program, which answers the first one's requests over pipes.
#pragma once

#include <sys/types.h>

#include <functional>

#include "base/file.h"
#include "bench/figures.h"

namespace blindfetch::bench {

// The process is a fork, because a program that was started through an explicit loader cannot find
// its own file to run again. It dies with its parent.
class ForkedProcess {
 public:
  // Forks a process that passes each request to `answer`. The caller must have no other thread, and
  // must not have used gRPC or CUDA, none of which survives a fork. Messages call the process
  // `name`. Throws kUnavailable if the system refuses.
  ForkedProcess(std::string name, const std::function<Json(const Json& request)>& answer);
  ForkedProcess(const ForkedProcess&) = delete;
  ForkedProcess& operator=(const ForkedProcess&) = delete;
  ~ForkedProcess() { end(); }

  // Sends a request of at most a few KiB, and returns the answer. It calls `while_waiting` at once,
  // and then about 50 times a second. Throws what `answer` threw, with its kind, or kUnavailable if
  // the process has died.
  Json ask(const Json& request, const std::function<void()>& while_waiting = [] {});

  // Kills the process, if it is still there, and waits until it has gone.
  void end();

 private:
  struct Pipe {
    File reader;
    File writer;
  };

  static Pipe make_pipe();

  std::string name_;
  // The parent keeps both ends, so that a request to a dead process raises no SIGPIPE.
  Pipe requests_ = make_pipe();
  Pipe answers_ = make_pipe();
  pid_t id_ = 0;
  int status_ = 0;  // as `waitpid` gave it
};

}  // namespace blindfetch::bench
