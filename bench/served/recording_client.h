// Real look-ups of random records in a generated array, over gRPC, each of them recorded.
#pragma once

#include <random>

#include "bench/served/recording.h"
#include "client/core/driver.h"
#include "layouts/layout.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch::bench {

// A client that keeps its connections and the servers' description from one look-up to the next, so
// that a look-up is only a Fetch stream with each party. One thread uses it at a time.
class RecordingClient {
 public:
  // Connects to each party's HOST:PORT, and takes the first offer of its only database. Without
  // `decodes`, replies are held only to their sizes and their order.
  RecordingClient(const std::vector<std::string>& servers, bool decodes);

  // Makes a look-up with fresh secrets, and returns its stream with party 0. Throws kVerification
  // if the record is wrong, and the cause if a stream fails.
  Recording look_up();

  // Returns whether the scheme starts with a handshake. Its replies then differ each time that the
  // same requests are sent.
  bool has_handshake() const { return scheme_->schedule(1).handshake.has_value(); }

 private:
  std::unique_ptr<Driver> driver_;
  bool decodes_;
  std::vector<v1::Database> databases_;  // as each party describes its own
  std::unique_ptr<Layout> layout_;
  std::unique_ptr<SchemeClient> scheme_;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace blindfetch::bench
