// A server, as the client reaches it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "base/address.h"
#include "schemes/api/channel.h"

namespace blindfetch {

class Connection {
 public:
  virtual ~Connection() = default;

  virtual std::string name() const { return "the server"; }

  virtual v1::DescribeResponse describe(const v1::DescribeRequest& request) = 0;
  // The seconds that it took to send and receive this much; nothing where that cannot be timed.
  virtual std::optional<double> probe(size_t /*bytes_up*/, size_t /*bytes_down*/) {
    return std::nullopt;
  }
  // `take` has each piece as it arrives, and may throw to end the call.
  virtual void catalog(const v1::CatalogRequest& request,
                       const std::function<void(ByteView)>& take) = 0;
  virtual std::unique_ptr<Transport> fetch(const v1::Open& open) = 0;

  // From another thread: calls fail, the one in progress too, until `close`.
  virtual void interrupt() {}
  // Hangs up, once every call has ended. A later call connects again.
  virtual void close() = 0;
};

struct ConnectionOptions {
  // Another machine is reached over TLS unless plaintext is allowed. Loopback is not, unless `tls`
  // or one of its PEM files is given.
  bool allow_plaintext = false;
  bool tls = false;
  std::string authorities;  // empty for the system's
  std::string certificate;
  std::string key;

  std::vector<std::string> tokens;  // none, or one for each server

  // How long the server may take to describe itself, and to make headway in a stream.
  std::chrono::milliseconds describe_timeout = std::chrono::seconds(15);
  std::chrono::milliseconds stream_timeout = std::chrono::minutes(5);
  // For all calls together, from `connect`.
  std::optional<std::chrono::milliseconds> total_timeout;
};

// Over gRPC. Nothing is sent until the first call.
std::unique_ptr<Connection> connect(const Address& server, const ConnectionOptions& options = {});

using Connections = std::vector<std::shared_ptr<Connection>>;

// The same for each party. Refuses a list that names one server twice.
Connections connect_all(std::span<const std::string> servers,
                        const ConnectionOptions& options = {});

}  // namespace blindfetch
