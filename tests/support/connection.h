// A server as a test sees it, with a blocking function for each call, and a driver that runs the
// client's core against such servers with no network.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "client/core/driver.h"
#include "rpc/framing.h"

namespace blindfetch::testing {

// One open Fetch stream. A refusal or a broken connection is an exception from any call.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void write(v1::Frame frame) = 0;
  virtual void end_writes() = 0;
  // Empty once the server has closed the stream in good order.
  virtual std::optional<v1::Frame> read() = 0;

  // These two move a whole message.
  void send(MessageId id, ByteView message);
  std::string receive(MessageId id);
};

class Connection {
 public:
  virtual ~Connection() = default;

  virtual std::string name() const { return "the server"; }

  virtual v1::DescribeResponse describe(const v1::DescribeRequest& request) = 0;
  // The seconds that the client is to see it take; nothing for a server that refuses probes.
  virtual std::optional<double> probe(size_t /*bytes_up*/, size_t /*bytes_down*/) {
    return std::nullopt;
  }
  virtual Bytes catalog(const v1::CatalogRequest& request) = 0;
  virtual std::unique_ptr<Transport> fetch(const v1::Open& open) = 0;
  virtual v1::EvaluateResponse evaluate(const v1::EvaluateRequest& /*request*/) {
    fail(ErrorKind::kUnavailable, "no evaluations");
  }
  virtual void close() {}

  bool is_silent = false;  // whether its Fetch streams never answer
};

using Connections = std::vector<std::shared_ptr<Connection>>;

inline std::shared_ptr<Connection> borrowed(Connection& server) {
  return {&server, [](Connection* /*not ours*/) {}};
}

// Takes one step of each party's call in turn. Its clock also counts the time that probes claim.
class LocalDriver final : public Driver {
 public:
  explicit LocalDriver(Connections servers) : servers_(std::move(servers)) {}

  std::vector<std::string> names() const override;
  TimePoint now() const override { return Driver::now() + probed_; }
  void run(Task& task) override;
  void disconnect() override;

 private:
  class LocalCall;

  Connections servers_;
  TimePoint::duration probed_{};
};

}  // namespace blindfetch::testing
