// Authentication and limits on the service's calls.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/reservation.h"
#include "host/scheduler/job.h"
#include "proto/sha256.h"
#include "server/limits.h"

namespace blindfetch {

// What is known about who makes a call. A client is identified by its token if the server has
// tokens, or else by its certificate, or else by its address.
struct Caller {
  std::string_view authorization;  // the value of the authorization header
  std::string_view certificate;    // what was signed of the client's verified certificate, or empty
  std::string_view peer;           // as gRPC writes it, such as "ipv4:127.0.0.1:5000"
};

// Decides which calls the service takes, by their tokens, the streams that are open, and each
// client's rate. It is safe to use from several threads.
class AdmissionController {
 public:
  using Clock = std::chrono::steady_clock;

  // Starts with no token required.
  explicit AdmissionController(const ServiceLimits& limits);

  // Requires one of `tokens` of every later call. An empty list admits nobody.
  void set_tokens(const std::vector<std::string>& tokens);

  // While `closed` is set, every call is refused with NotAuthenticated.
  void set_closed(bool closed) { closed_ = closed; }

  // Counts a call against the client's rate. Throws NotAuthenticated or OverLimit to refuse it.
  void admit_call(const Caller& caller, Clock::time_point now = Clock::now());

  // An open stream, which is counted until `place` is dropped.
  struct Admitted {
    Reservation place;
    Flow flow;
    uint64_t client;  // a hash of who it is, under a salt that lasts as long as the process
  };

  // Does as `admit_call`, and also counts an open stream.
  Admitted admit_stream(const Caller& caller, Clock::time_point now = Clock::now());

  // Returns the number of open streams of all clients.
  size_t open_streams() const;

 private:
  // Clients are hashed to a fixed number of buckets under a secret salt, so that memory is bounded
  // and no bucket says whose it is.
  struct RateBucket {
    Clock::time_point paid_until;     // each call moves it 1 / rate seconds into the future
    std::atomic<size_t> streams = 0;  // the scheduler reads it without the lock
  };

  struct Counts {
    std::mutex mutex;
    std::array<RateBucket, size_t{1} << 16U> buckets;
    size_t streams = 0;
    uint64_t streams_ever = 0;
  };

  Digest salted(std::string_view text) const;
  Digest identify(const Caller& caller) const;
  RateBucket& admit(const Digest& client, Clock::time_point now);

  ServiceLimits limits_;
  Digest salt_{};
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
  std::atomic<bool> closed_ = false;
  mutable std::mutex tokens_mutex_;
  std::shared_ptr<const std::vector<Digest>> tokens_;
};

}  // namespace blindfetch
