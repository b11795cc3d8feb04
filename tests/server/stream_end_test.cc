// How a stream ends when the server is full or stopping, its client gives up, or its version goes.
#include <gtest/gtest.h>

#include <future>

#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/xpir/params.h"
#include "server/listener.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

class StreamEnd : public ::testing::Test {
 protected:
  // The queue takes one query at a time.
  void start(std::chrono::milliseconds grace = 60s) {
    registry_ = std::make_unique<DatabaseRegistry>(batcher_, grace);
    publish(first_);
    server_ = std::make_unique<NetworkServer>(Address{"127.0.0.1", 0}, *registry_);
    server_->start_serving();
    client_ = connect(server_->address());
    const v1::Database described = client_->describe({}).databases(0);
    open_ = open_message(described, described.offers(0));
  }

  void publish(const SharedDatabase& database) {
    registry_->publish("test", database, {named_schemes({"xpir"}, {})});
  }

  std::unique_ptr<Transport> ask() {
    auto stream = client_->fetch(open_);
    const auto params = hypercube::Params::choose(xpir::kVariant, first_->manifest(), {});
    stream->send({0, v1::KIND_QUERY}, Bytes(params.query_bytes()));
    return stream;
  }

  bool queue_is_empty() const { return batcher_.queued_bytes() == 0; }

  // The server has the stream once it has answered on it.
  std::unique_ptr<Transport> open_and_used() {
    auto stream = ask();
    while (!stream->read().value_or(v1::Frame()).last()) {
    }
    return stream;
  }

  void expect_a_reply_on(Transport& stream) {
    const auto params = hypercube::Params::choose(xpir::kVariant, first_->manifest(), {});
    stream.send({1, v1::KIND_QUERY}, Bytes(params.query_bytes()));
    EXPECT_EQ(stream.receive({1, v1::KIND_REPLY}).size(), params.reply_bytes(params.width()));
    stream.end_writes();
    EXPECT_FALSE(stream.read());
  }

  SharedDatabase first_ = build("t.csv", "k,v\na,old\n");
  Batcher batcher_{plain_cpu(), {}, {1}};
  std::unique_ptr<DatabaseRegistry> registry_;
  std::unique_ptr<NetworkServer> server_;
  std::unique_ptr<Connection> client_;
  v1::Open open_;
};

TEST_F(StreamEnd, PastTheQueuesLimitAClientIsRefusedAtOnce) {
  start();
  std::optional<Batcher::DeviceLock> hold = batcher_.lock_devices();
  const auto waiting = ask();
  await([&] { return !queue_is_empty(); });
  EXPECT_THAT([&] { get(*driver_for(server_->address()), {"a"}, {.patience = {}}); },
              fails(ErrorKind::kUnavailable, "queue is full"));
  hold.reset();
  EXPECT_TRUE(waiting->read());
  await([&] { return queue_is_empty(); });
  EXPECT_TRUE(get(*driver_for(server_->address()), {"a"}).answers[0].found);
}

TEST_F(StreamEnd, AQueryWhoseClientHasGoneIsNotComputed) {
  start();
  {
    const auto hold = batcher_.lock_devices();
    auto stream = ask();
    await([&] { return !queue_is_empty(); });
    stream.reset();
    await([&] { return queue_is_empty(); });
  }
  await([&] { return batcher_.queued_stripes() == 0; });
  EXPECT_TRUE(batcher_.batch_sizes().empty());
}

TEST_F(StreamEnd, ALookupInFlightFinishesOnItsOwnVersion) {
  start();
  const auto stream = open_and_used();
  await([&] { return queue_is_empty(); });
  publish(build("t.csv", numbered_csv(5000)));
  expect_a_reply_on(*stream);
  await([&] { return first_.use_count() == 1; });
}

TEST_F(StreamEnd, AReplacedVersionIsDroppedAfterItsGrace) {
  start(200ms);
  const auto stream = open_and_used();
  publish(build("t.csv", "k,v\na,new\n"));
  EXPECT_THAT([&] { stream->read(); }, fails(ErrorKind::kStale, "replaced"));
  await([&] { return first_.use_count() == 1; });
}

TEST_F(StreamEnd, StoppingFinishesOpenStreamsAndTakesNoMore) {
  start();
  const auto stream = open_and_used();
  await([&] { return queue_is_empty(); });
  const Address address = server_->address();
  const auto stopping = std::async(std::launch::async, [&] { server_.reset(); });
  // A call that connects just as the server stops may go unanswered until the grace ends, so this
  // waits for the port to be free.
  await([&] {
    try {
      return Listener(address, 1).address().port == address.port;
    } catch (const Error&) {
      return false;
    }
  });
  EXPECT_THROW(connect(address)->describe({}), Error);
  expect_a_reply_on(*stream);
  stopping.wait();
}

}  // namespace
}  // namespace blindfetch::testing
