#include "host/batcher.h"

#include <gtest/gtest.h>

#include <semaphore>

#include "kernels/reference/reference_device.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;

// A pass's device, its stripe and its queries' bytes.
using Pass = std::string;

// Answers each one-byte query with itself.
class Echo final : public Workload {
 public:
  Echo(Device& device, std::function<void(const Pass&)> on_pass)
      : device_(device.info().kind), on_pass_(std::move(on_pass)) {}

  size_t max_batch() const override { return 4; }

  std::vector<Bytes> run(size_t stripe, std::span<const Query> queries) override {
    Pass pass = concat(device_, ' ', stripe, ' ');
    std::vector<Bytes> answers;
    for (const Query& query : queries) {
      pass += text_of(query.bytes);
      answers.emplace_back(query.bytes.begin(), query.bytes.end());
    }
    on_pass_(pass);
    return answers;
  }

 private:
  std::string device_;
  std::function<void(const Pass&)> on_pass_;
};

class Batching : public ::testing::Test {
 protected:
  void start(DeviceChoice choice = plain_cpu(), Batcher::Events events = {}) {
    batcher_ = std::make_unique<Batcher>(std::move(choice), std::move(events));
    lane_ = add_lane();
  }

  std::shared_ptr<Batcher::Lane> add_lane() {
    return batcher_->add([this](Device& device, const Yield&) {
      return std::make_unique<Echo>(device, [this](const Pass& pass) {
        passes_.push_back(pass);
        if (during_pass_) during_pass_(pass);
      });
    });
  }

  // Each letter comes from a client of its own.
  void submit(std::string_view letters, size_t stripe = 0,
              const std::shared_ptr<Batcher::Lane>& lane = nullptr) {
    for (const char letter : letters) {
      const auto& request = requests_.emplace_back(batcher_->admit(Bytes(1, letter), nullptr, 0));
      const Query query{stripe, request->message, request};
      tickets_.push_back(std::move(batcher_->submit(lane ? lane : lane_, {&query, 1})[0]));
    }
  }

  std::string answers() {
    std::string all;
    for (auto& ticket : std::exchange(tickets_, {})) all += text_of(ticket.answer.get());
    return all;
  }

  std::vector<Pass> passes_;
  std::function<void(const Pass&)> during_pass_;
  std::unique_ptr<Batcher> batcher_;
  std::shared_ptr<Batcher::Lane> lane_;
  std::vector<std::shared_ptr<Request>> requests_;
  std::vector<Batcher::Ticket> tickets_;
};

TEST_F(Batching, ALoneQueryStartsAloneAndLaterOnesShareTheNextPass) {
  std::binary_semaphore started(0);
  std::binary_semaphore finish(0);
  during_pass_ = [&](const Pass& pass) {
    if (pass != "cpu 0 a") return;
    started.release();
    finish.acquire();
  };
  start();
  submit("a");
  started.acquire();
  submit("bcd");
  finish.release();
  EXPECT_EQ(answers(), "abcd");
  EXPECT_THAT(passes_, ElementsAre("cpu 0 a", "cpu 0 bcd"));
}

TEST_F(Batching, APassTakesOneStripeOfOneLaneOldestFirst) {
  start();
  const auto other = add_lane();
  {
    const auto hold = batcher_->lease();
    submit("a");
    submit("x", 1);
    submit("p", 0, other);
    submit("bcde");
    submit("y", 1);
  }
  EXPECT_EQ(answers(), "axpbcdey");
  EXPECT_THAT(passes_, ElementsAre("cpu 0 abcd", "cpu 1 xy", "cpu 0 p", "cpu 0 e"));
}

TEST_F(Batching, AWithdrawnQueryIsNotComputed) {
  start();
  {
    const auto hold = batcher_->lease();
    submit("ab");
    tickets_.clear();
    submit("cd");
    tickets_.pop_back();
  }
  EXPECT_EQ(answers(), "c");
  EXPECT_THAT(passes_, ElementsAre("cpu 0 c"));
}

TEST_F(Batching, ACancelledQueryFailsWithoutAPass) {
  start();
  {
    const auto hold = batcher_->lease();
    submit("abc");
    requests_[0]->cancelled = requests_[2]->cancelled = true;
  }
  EXPECT_THROW(tickets_[0].answer.get(), QueryCancelled);
  EXPECT_THROW(tickets_[2].answer.get(), QueryCancelled);
  EXPECT_EQ(text_of(tickets_[1].answer.get()), "b");
  EXPECT_THAT(passes_, ElementsAre("cpu 0 b"));
}

TEST(Admission, RefusesPastTheLimitUntilRoomIsFreed) {
  Batcher batcher(plain_cpu(), {}, 100);
  auto alone = batcher.admit(Bytes(500), nullptr, 0);
  EXPECT_THROW(batcher.admit({}, nullptr, 1), QueueFull);
  alone.reset();
  const auto first = batcher.admit(Bytes(30), nullptr, 30);
  EXPECT_THROW(batcher.admit(Bytes(1), nullptr, 40), QueueFull);
  EXPECT_NO_THROW(batcher.admit(Bytes(1), nullptr, 39));
}

TEST_F(Batching, QueriesAreAnsweredWhileAnotherLaneIsPrepared) {
  start();
  batcher_->add([&](Device& device, const Yield& yield) {
    submit("ab");
    yield();
    EXPECT_EQ(answers(), "ab");
    return std::make_unique<Echo>(device, nullptr);
  });
  batcher_->stop_preparing();
  const Preparer endless = [](Device&, const Yield& yield) -> std::unique_ptr<Workload> {
    for (;;) yield();
  };
  EXPECT_THAT([&] { batcher_->add(endless); }, fails(ErrorKind::kUnavailable, "stopping"));
}

TEST_F(Batching, APreparationStartsAgainIfAPassMovesTheWork) {
  during_pass_ = [](const Pass& pass) {
    if (pass.starts_with("reference")) fail(ErrorKind::kDevice, "fault");
  };
  start({make_reference_device, plain_cpu().first});
  std::vector<std::string> steps;
  batcher_->add([&](Device& device, const Yield& yield) {
    steps.push_back("start on " + device.info().kind);
    submit("a");
    yield();
    steps.emplace_back("end");
    return std::make_unique<Echo>(device, nullptr);
  });
  EXPECT_EQ(answers(), "aa");
  EXPECT_THAT(steps, ElementsAre("start on reference", "start on cpu", "end"));
}

TEST_F(Batching, AFailedPassIsRunAgainOnTheFallback) {
  during_pass_ = [](const Pass& pass) {
    if (pass.starts_with("reference")) fail(ErrorKind::kDevice, "fault");
  };
  std::string warning;
  start({make_reference_device, plain_cpu().first},
        {[&](const Error& cause) { warning = cause.what(); }, nullptr});
  submit("a");
  EXPECT_EQ(answers(), "a");
  EXPECT_THAT(passes_, ElementsAre("reference 0 a", "cpu 0 a"));
  EXPECT_EQ(warning, "fault");
}

TEST_F(Batching, AFailureWithNoFallbackIsReportedAndNotAnswered) {
  during_pass_ = [](const Pass&) { fail(ErrorKind::kDevice, "fault"); };
  bool told = false;
  start(plain_cpu(), {nullptr, [&](const Error&) { told = true; }});
  submit("a");
  EXPECT_THAT([&] { answers(); }, fails(ErrorKind::kDevice, "fault"));
  EXPECT_TRUE(told);
}

}  // namespace
}  // namespace blindfetch::testing
