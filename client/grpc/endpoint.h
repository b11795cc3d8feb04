// A server's address, credentials and token, and what the failure of a call to it means.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>

#include <mutex>
#include <set>

#include "base/error.h"
#include "client/core/connection.h"
#include "client/grpc/proxy.h"

namespace blindfetch {

// What the calls of one connection share.
class Endpoint {
 public:
  using Clock = std::chrono::system_clock;

  Endpoint(const Address& server, const ConnectionOptions& options);

  const std::string& name() const { return name_; }
  std::shared_ptr<grpc::Channel> new_channel() const;

  // Readies a call. It can be interrupted until the result is dropped.
  std::shared_ptr<void> start(grpc::ClientContext& context, Clock::time_point deadline);
  // From any thread.
  void set_interrupted(bool interrupted);

  [[noreturn]] void raise(const grpc::Status& status) const;

 private:
  Error unconnected(const std::string& reason) const;

  Address server_;
  std::string name_;
  std::optional<Proxy> proxy_;
  bool encrypted_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::string token_;
  Clock::time_point deadline_ = Clock::time_point::max();

  std::mutex mutex_;  // guards the next two
  bool interrupted_ = false;
  std::set<grpc::ClientContext*> contexts_;
};

bool could_not_connect(const grpc::Status& status);

}  // namespace blindfetch
