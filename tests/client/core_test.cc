// The client's core as its caller sees it, and the gRPC driver's threads.
#include <gtest/gtest.h>

#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

// It has names and a clock, and carries nothing.
class ManualDriver final : public Driver {
 public:
  std::vector<std::string> names() const override { return {"the server"}; }
  TimePoint now() const override { return time; }
  void run(Task&) override { throw std::logic_error("the test carries the calls"); }
  void disconnect() override {}

  TimePoint time;
};

class ClientCore : public ::testing::Test {
 protected:
  ClientCore() { server_.publish(build("t.csv", numbered_csv(300)), {"lwe"}); }

  std::shared_ptr<Call> next_call() {
    EXPECT_FALSE(task_.advance());
    return task_.call(0);
  }

  void describe() {
    const std::shared_ptr<Call> call = next_call();
    EXPECT_EQ(call->method(), Call::Method::kDescribe);
    EXPECT_EQ(call->next().step, Call::Step::kSend);
    EXPECT_EQ(call->next().step, Call::Step::kReceive);
    call->receive(server_.describe({}).SerializeAsString());
    call->end(std::nullopt);
  }

  // Returns the requests, as they were sent.
  std::vector<std::string> carry_fetch(Call& call) {
    std::vector<std::string> requests;
    std::unique_ptr<Transport> stream;
    for (Call::Action action = call.next(); action.step != Call::Step::kClose;
         action = call.next()) {
      if (v1::FetchRequest request; action.step == Call::Step::kSend) {
        EXPECT_TRUE(request.ParseFromString(requests.emplace_back(action.request)));
        if (stream) stream->write(request.frame());
        if (!stream) stream = server_.fetch(request.open());
      } else if (action.step == Call::Step::kEndRequests) {
        stream->end_writes();
      } else if (const std::optional<v1::Frame> frame = stream->read()) {
        // A server may cut a message anywhere.
        for (size_t at = 0; at < frame->data().size(); at += 1001) {
          v1::FetchResponse response;
          v1::Frame& piece = *response.mutable_frame() = *frame;
          piece.set_offset(frame->offset() + at);
          piece.set_data(frame->data().substr(at, 1001));
          piece.set_last(frame->last() && at + 1001 >= frame->data().size());
          call.receive(response.SerializeAsString());
        }
      } else {
        call.end(std::nullopt);
      }
    }
    return requests;
  }

  void expect_the_answer() {
    ASSERT_TRUE(task_.advance());
    std::vector<Record> records;
    lookup_->decode(
        [&](const auto&, const auto&, const Answer& answer) { records = answer.records; });
    EXPECT_EQ(records, (std::vector<Record>{{"key7", "value7"}}));
  }

  LocalServer server_;
  ManualDriver driver_;
  const LookupOptions options_;
  const std::vector<std::string> keys_{"key7"};
  const std::unique_ptr<Lookup> lookup_ = make_lookup(driver_, options_, keys_);
  Task& task_ = lookup_->task();
};

TEST_F(ClientCore, ALookupIsBytesOutAndBytesIn) {
  describe();
  carry_fetch(*next_call());
  expect_the_answer();
}

TEST_F(ClientCore, ItAsksToBeWokenInsteadOfSleepingAndThenSendsFreshQueries) {
  describe();
  const std::shared_ptr<Call> refused = next_call();
  refused->next();
  const std::string first_query = refused->next().request;
  refused->end(Error(ErrorKind::kUnavailable, "busy", Remedy::kWait));
  EXPECT_EQ(next_call(), nullptr);
  EXPECT_EQ(next_call(), nullptr);
  const TimePoint wake_time = task_.wake_time().value_or(driver_.time);
  EXPECT_GT(wake_time, driver_.time);

  driver_.time = wake_time;
  const std::string second_query = carry_fetch(*next_call()).at(1);
  EXPECT_EQ(second_query.size(), first_query.size());
  EXPECT_NE(second_query, first_query);
  expect_the_answer();
}

TEST_F(ClientCore, BytesThatAreNoMessageEndItWithoutARetry) {
  const std::shared_ptr<Call> call = next_call();
  call->next();
  call->receive("\xFF\xFF\xFF");
  EXPECT_EQ(call->next().step, Call::Step::kClose);
  EXPECT_THAT([&] { task_.advance(); }, fails(ErrorKind::kVerification, "malformed"));
}

TEST_F(ClientCore, AStreamThatEndsEarlyIsRefused) {
  describe();
  const std::shared_ptr<Call> call = next_call();
  while (call->next().step == Call::Step::kSend) {
  }
  call->end(std::nullopt);
  EXPECT_THAT([&] { task_.advance(); }, fails(ErrorKind::kVerification, "cut off"));
}

// Notes the threads on which the core's work is done, and makes that work slow.
class ThreadNotingStore final : public ByteStore {
 public:
  static constexpr std::chrono::milliseconds kAppendTime{20};

  explicit ThreadNotingStore(std::vector<std::thread::id>& threads) : threads_(threads) {}

  uint64_t size() const override { return held_->size(); }
  void read_at(uint64_t offset, ByteSpan into) const override { held_->read_at(offset, into); }
  void append(ByteView bytes) override {
    threads_.push_back(std::this_thread::get_id());
    held_->append(bytes);
    std::this_thread::sleep_for(kAppendTime);
  }

 private:
  std::vector<std::thread::id>& threads_;
  std::unique_ptr<ByteStore> held_ = make_memory_store();
};

TEST(GrpcDriver, OneThreadServesEveryPartyAndItsWorkMakesNoneLate) {
  LocalParties local;
  local.start(6, {"cip"});
  std::deque<NetworkServer> servers;
  std::vector<std::string> addresses;
  for (const LocalServer& server : local.servers) {
    servers.emplace_back(Address{"127.0.0.1", 0}, server.registry).start_serving();
    addresses.push_back(servers.back().address().to_string());
  }
  std::vector<std::thread::id> threads;
  LookupOptions options;
  options.make_store = [&] { return std::make_unique<ThreadNotingStore>(threads); };
  bool found = false;
  const auto driver = make_grpc_driver(addresses);
  look_up(*driver, options, std::array{std::string("key1")},
          [&](const auto&, const auto&, const Answer& answer) { found = answer.found; });
  EXPECT_TRUE(found);
  const TimePoint drivers_time = driver->now();
  EXPECT_GE(std::chrono::steady_clock::now() - drivers_time, 6 * ThreadNotingStore::kAppendTime);
  EXPECT_GE(threads.size(), 6);
  EXPECT_THAT(threads, ::testing::Each(std::this_thread::get_id()));
}

}  // namespace
}  // namespace blindfetch::testing
