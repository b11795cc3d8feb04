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
    return batcher_->add([this](Device& device) {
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
      const auto message = std::make_shared<const Bytes>(1, letter);
      const Query query{stripe, *message, message};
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
