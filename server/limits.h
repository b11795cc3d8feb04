// What a server allows its clients.
#pragma once

#include <chrono>
#include <optional>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

// What a client may send on one stream beyond what the server has asked to read.
inline constexpr uint64_t kStreamWindowBytes = 2 * kMiB;

// The limits on connections and calls. The counts are of what is open at once, unless noted.
struct ServiceLimits {
  size_t connections = 4096;
  size_t streams = 4096;
  size_t queries = 65536;  // query messages in the whole of one stream
  // How long a stream may wait on its client, and a connection stay with no call.
  std::chrono::milliseconds idle = std::chrono::seconds(30);
  // What gRPC may hold before it cuts streams off: the half of `--max-queue` that QueueLimit
  // leaves.
  uint64_t buffer_bytes = kGiB / 2;

  // These apply to each client, and are off by default.
  std::optional<size_t> client_streams;
  std::optional<double> rate;            // calls a second
  std::optional<uint64_t> keys_per_day;  // of hidden records
};

// The refusal of a call that is past a limit. The client sees RESOURCE_EXHAUSTED.
class OverLimit : public Error {
 public:
  // `limit` names the limit in the metrics, and must be a string literal.
  OverLimit(const char* limit, const std::string& message)
      : Error(ErrorKind::kUnavailable, message), limit_(limit) {}

  // Returns the limit's name.
  const char* limit() const { return limit_; }

 private:
  const char* limit_;
};

// The refusal of a call whose token or certificate is not accepted. The client sees
// UNAUTHENTICATED.
class NotAuthenticated : public Error {
 public:
  explicit NotAuthenticated(const std::string& message) : Error(ErrorKind::kInput, message) {}
};

}  // namespace blindfetch
