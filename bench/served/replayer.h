// Sends recorded look-ups again, many at once, with as little work as gRPC allows.
#pragma once

#include <span>

#include "bench/served/recording.h"
#include "client/grpc/endpoint.h"

namespace blindfetch::bench {

// What one run of a Replayer measured.
struct Replayed {
  using Clock = std::chrono::steady_clock;

  std::vector<double> latencies;  // in seconds, for each look-up
  size_t compared = 0;            // look-ups whose responses were compared byte for byte
  Clock::time_point first_start = Clock::time_point::max();
  Clock::time_point last_finish = Clock::time_point::min();
};

// Keeps a number of streams open to one server, each of them a new stream for one look-up. It
// parses nothing, and checks the size of every response and the status of every stream.
class Replayer {
 public:
  // One look-up in this many is compared with its recording, in a run that compares.
  static constexpr size_t kComparedOneIn = 16;

  // Connects as the real client does, or throws kUnavailable. There must be at least one recording,
  // and they must outlive the replayer.
  Replayer(const Address& server, std::span<const Recording> recordings, size_t streams);

  // Starts look-ups for this long, at least one on each stream, and waits for them to finish.
  // Throws kVerification for a wrong response, and the cause if a stream fails.
  Replayed run(double seconds, bool compares);

 private:
  std::span<const Recording> recordings_;
  size_t streams_;
  std::vector<std::vector<Endpoint>> connections_;  // of each thread
};

}  // namespace blindfetch::bench
