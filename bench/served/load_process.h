// The clients of `blindfetch-bench served`. They have a process of their own, so that the servers'
// process can measure its processor time without theirs.
#pragma once

#include "base/address.h"
#include "bench/served/forked_process.h"
#include "bench/served/recording.h"

namespace blindfetch::bench {

// Records some look-ups, and then replays them to the real server or to the null one. Each function
// throws kVerification if a reply is wrong, and the cause if a look-up fails.
class LoadProcess {
 public:
  // What the recorded look-ups have in common.
  struct Recorded {
    StreamShape shape;
    Traffic traffic;
  };

  // The server that a run loads.
  enum class Target : uint8_t { kReal, kNull };

  // The measurements of one run.
  struct Run {
    size_t lookups = 0;             // the replayed ones, and the fresh ones that finished meanwhile
    double seconds = 0;             // from the first start to the last finish
    std::vector<double> latencies;  // of the replayed look-ups, in seconds
    size_t checked = 0;             // look-ups that were decoded, or compared byte for byte
  };

  // Starts the process. See ForkedProcess for when that is allowed.
  LoadProcess();

  // Makes up to 8 look-ups with these parties, and keeps their streams with the first. Without
  // `checks`, no reply is decoded or compared, now or later. Call it once, before the rest.
  Recorded record(const std::vector<std::string>& servers, bool checks);

  // Connects to the first party and to the null server, for runs of this many streams at once.
  void connect(const Address& null_server, size_t streams);

  // Starts look-ups for this long, and waits for them to finish. Against the real server, a thread
  // also makes and checks a fresh look-up about 4 times a second. See ForkedProcess::ask for
  // `while_waiting`.
  Run run(Target target, double seconds, const std::function<void()>& while_waiting);

  // Ends the process, which closes its connections.
  void end() { process_.end(); }

 private:
  ForkedProcess process_;
};

}  // namespace blindfetch::bench
