// Decides which calls the service takes: by their tokens, the streams that are open, and each
// client's rate.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/reservation.h"
#include "proto/sha256.h"
#include "server/limits.h"

namespace blindfetch {

struct Caller {
  std::string_view authorization;  // the header
  std::string_view certificate;    // one that has been verified
  std::string_view peer;           // as gRPC writes it, such as "ipv4:127.0.0.1:5000"
};

// Safe from several threads.
class AdmissionController {
 public:
  using Clock = std::chrono::steady_clock;

  explicit AdmissionController(const ServiceLimits& limits);

  // From now on, every call needs one of these.
  void set_tokens(const std::vector<std::string>& tokens);

  // While it is closed, no call is taken.
  void set_closed(bool closed) { closed_ = closed; }

  // Both throw NotAuthenticated or OverLimit. A stream counts until the result is dropped.
  void admit_call(const Caller& caller, Clock::time_point now = Clock::now());
  Reservation admit_stream(const Caller& caller, Clock::time_point now = Clock::now());

  size_t open_streams() const;

 private:
  // Clients hash to these under a secret salt, so there is a fixed number and none says whose it
  // is.
  struct RateBucket {
    Clock::time_point paid_until;
    size_t streams = 0;
  };

  struct Counts {
    std::mutex mutex;
    std::vector<RateBucket> buckets;
    size_t streams = 0;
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
