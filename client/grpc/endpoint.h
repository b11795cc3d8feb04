// A server's address, credentials and connection, and what the failure of a call to it means.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>

#include "base/address.h"
#include "client/grpc/driver.h"
#include "client/grpc/proxy.h"

namespace blindfetch {

// What the calls to one server share.
class Endpoint {
 public:
  using Clock = std::chrono::system_clock;  // gRPC's

  // Reads the credentials, and takes the first of the options' tokens. It does not connect.
  Endpoint(const Address& server, const ConnectionOptions& options);

  // These return the server's HOST:PORT, and the options' time limits.
  const std::string& name() const { return name_; }
  std::chrono::milliseconds describe_timeout() const { return describe_timeout_; }
  std::chrono::milliseconds stream_timeout() const { return stream_timeout_; }

  // Starts the total timeout afresh.
  void start_timeout();

  // Returns the connection, which is made if there is none.
  std::shared_ptr<grpc::Channel> channel();

  // Drops the connection. Its socket closes once no call uses it.
  void disconnect() { channel_ = nullptr; }

  // Returns the context for a call, with the token. Its deadline is this or the total timeout.
  std::unique_ptr<grpc::ClientContext> make_context(Clock::time_point deadline) const;

  // Returns the error that a failed call's status stands for, with advice for the user.
  Error error_of(const grpc::Status& status) const;

 private:
  std::shared_ptr<grpc::Channel> new_channel() const;
  Error unconnected(const std::string& reason) const;

  Address server_;
  std::string name_;
  std::optional<Proxy> proxy_;
  bool encrypted_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::string token_;
  std::chrono::milliseconds describe_timeout_;
  std::chrono::milliseconds stream_timeout_;
  std::optional<std::chrono::milliseconds> total_timeout_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::shared_ptr<grpc::Channel> channel_;
};

// Returns an endpoint for each server, with its own token. Throws as `make_grpc_driver` does.
std::vector<Endpoint> make_endpoints(std::span<const std::string> servers,
                                     const ConnectionOptions& options);

// Returns whether a call failed before it reached the server.
bool could_not_connect(const grpc::Status& status);

}  // namespace blindfetch
