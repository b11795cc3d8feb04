// What a server allows its clients.
#pragma once

#include <chrono>
#include <optional>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

struct ServiceLimits {
  size_t connections = 4096;
  size_t streams = 1024;
  size_t queries = 65536;  // messages of them, in one stream
  // How long a stream may wait on its client, and a connection stay with no call.
  std::chrono::milliseconds idle = std::chrono::seconds(30);
  uint64_t buffer_bytes = kGiB;  // that gRPC holds unread

  // Of one client.
  std::optional<size_t> client_streams;
  std::optional<double> rate;  // calls a second
};

class OverLimit : public Error {
 public:
  // `limit` names it in the metrics.
  OverLimit(const char* limit, const std::string& message)
      : Error(ErrorKind::kUnavailable, message), limit_(limit) {}
  const char* limit() const { return limit_; }

 private:
  const char* limit_;
};

class NotAuthenticated : public Error {
 public:
  explicit NotAuthenticated(const std::string& message) : Error(ErrorKind::kInput, message) {}
};

}  // namespace blindfetch
