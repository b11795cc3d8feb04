#include "host/scheduler/batcher.h"

#include <gtest/gtest.h>

#include <semaphore>

#include "kernels/reference/reference_device.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;

// A step's device, its stripe, its tile if there are several, and its queries' bytes.
using Step = std::string;

// Answers each one-byte query with itself, if it has visited every tile once.
class Echo final : public Workload {
 public:
  Echo(const Site& site, size_t tiles, std::function<void(const Step&)> on_step)
      : device_(site.store.device().info().kind), tiles_(tiles), on_step_(std::move(on_step)) {}

  size_t max_batch() const override { return 4; }
  size_t seat_words(size_t /*stripe*/) const override { return 16; }
  const Tiles& tiles(size_t /*stripe*/) const override { return tiles_; }

  void board(size_t /*stripe*/, std::span<const Query> queries, const Seats& seats) override {
    for (size_t i = 0; i < seats.count; ++i) {
      seats.words[i][0] = queries[i].bytes[0];
      seats.words[i][15] = 0;
    }
  }

  void visit(size_t stripe, size_t tile, const std::shared_ptr<void>& /*memory*/,
             const Seats& seats) override {
    std::string letters;
    for (size_t i = 0; i < seats.count; ++i) {
      letters += static_cast<char>(seats.words[i][0]);
      seats.words[i][15] += 1U << tile;
    }
    std::ranges::sort(letters);
    on_step_(
        concat(device_, ' ', stripe, tiles_.size() > 1 ? concat('.', tile) : "", ' ', letters));
  }

  std::vector<Bytes> finish(size_t /*stripe*/, const Seats& seats) override {
    std::vector<Bytes> answers(seats.count);
    for (size_t i = 0; i < seats.count; ++i) {
      const bool whole = seats.words[i][15] == (1U << tiles_.size()) - 1;
      answers[i].push_back(whole ? static_cast<uint8_t>(seats.words[i][0]) : '?');
    }
    return answers;
  }

 private:
  std::string device_;
  Tiles tiles_;
  std::function<void(const Step&)> on_step_;
};

class Batching : public ::testing::Test {
 protected:
  void start(const DeviceChoice& choice = plain_cpu(), const Batcher::Events& events = {},
             size_t tiles = 1) {
    batcher_ = std::make_unique<Batcher>(choice, events);
    lane_ = add_lane(tiles);
  }

  std::shared_ptr<Lane> add_lane(size_t tiles = 1) {
    const auto prepare = [this, tiles](const Site& site) {
      return std::make_unique<Echo>(site, tiles, [this](const Step& step) {
        passes_.push_back(step);
        if (during_pass_) during_pass_(step);
      });
    };
    return batcher_->add(prepare, 2);
  }

  // Starts "a" and takes each action during the step that it names.
  void run_script(std::map<Step, std::function<void()>> actions) {
    std::atomic<size_t> left = actions.size();
    during_pass_ = [&](const Step& step) {
      if (const auto action = actions.extract(step)) {
        action.mapped()();
        --left;
      }
    };
    {
      const auto hold = batcher_->lease();
      submit("a");
    }
    await([&] { return left == 0; });
    const auto hold = batcher_->lease();
    during_pass_ = nullptr;
  }

  // Each letter comes from a client of its own.
  void submit(std::string_view letters, size_t stripe = 0,
              const std::shared_ptr<Lane>& lane = nullptr, Priority priority = Priority::kQuery) {
    for (const char letter : letters) {
      const auto& request = requests_.emplace_back(batcher_->admit(Bytes(1, letter), nullptr, 0));
      const Query query{stripe, request->message, request};
      tickets_.push_back(
          std::move(batcher_->submit(lane ? lane : lane_, {&query, 1}, priority)[0]));
    }
  }

  std::string answers() {
    std::string all;
    for (auto& ticket : std::exchange(tickets_, {})) all += text_of(ticket.answer.get());
    return all;
  }

  std::vector<Step> passes_;
  std::function<void(const Step&)> during_pass_;
  std::unique_ptr<Batcher> batcher_;
  std::shared_ptr<Lane> lane_;
  std::vector<std::shared_ptr<Request>> requests_;
  std::vector<Batcher::Ticket> tickets_;
};

TEST_F(Batching, ALoneQueryStartsAloneAndLaterOnesShareTheNextPass) {
  std::binary_semaphore started(0);
  std::binary_semaphore finish(0);
  during_pass_ = [&](const Step& pass) {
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
  EXPECT_THAT(passes_, ElementsAre("cpu 0 abcd", "cpu 0 p", "cpu 1 xy", "cpu 0 e"));
}

TEST_F(Batching, AQueryJoinsAtTheNextTileAndWrapsRound) {
  start(plain_cpu(), {}, 3);
  run_script({{"cpu 0.0 a", [&] { submit("b"); }}, {"cpu 0.1 ab", [&] { submit("cde"); }}});
  EXPECT_EQ(answers(), "abcde");
  EXPECT_THAT(passes_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.2 abcd", "cpu 0.0 bcde",
                                   "cpu 0.1 cde", "cpu 0.2 e"));
}

TEST_F(Batching, ACancelledQueryLeavesItsPassAtTheNextTile) {
  start(plain_cpu(), {}, 3);
  run_script({{"cpu 0.0 a", [&] { submit("b"); }},
              {"cpu 0.1 ab", [&] { requests_[0]->cancelled = true; }}});
  EXPECT_THROW(tickets_[0].answer.get(), QueryCancelled);
  EXPECT_EQ(text_of(tickets_[1].answer.get()), "b");
  EXPECT_THAT(passes_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.2 b", "cpu 0.0 b"));
}

TEST_F(Batching, AfterOneLapAPassGivesWayToAnotherStripe) {
  start(plain_cpu(), {}, 2);
  run_script({{"cpu 0.0 a",
               [&] {
                 submit("x", 1);
                 submit("b");
               }},
              {"cpu 0.1 ab", [&] { submit("c"); }}});
  EXPECT_EQ(answers(), "axbc");
  EXPECT_THAT(passes_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.0 b", "cpu 1.0 x", "cpu 1.1 x",
                                   "cpu 0.0 c", "cpu 0.1 c"));
}

TEST_F(Batching, ALongPassHoldsUpNoOtherDatabase) {
  start(plain_cpu(), {}, 20);
  const auto other = add_lane();
  run_script({{"cpu 0.0 a", [&] { submit("p", 0, other); }}});
  EXPECT_EQ(answers(), "ap");
  EXPECT_EQ(passes_.at(2), "cpu 0 p");
}

TEST_F(Batching, QueriesInAPassStartAgainOnTheFallback) {
  start({make_reference_device, plain_cpu().first}, {}, 2);
  during_pass_ = [&](const Step& step) {
    if (step == "reference 0.1 ab") fail(ErrorKind::kDevice, "fault");
  };
  {
    const auto hold = batcher_->lease();
    submit("ab");
  }
  EXPECT_EQ(answers(), "ab");
  EXPECT_THAT(passes_,
              ElementsAre("reference 0.0 ab", "reference 0.1 ab", "cpu 0.0 ab", "cpu 0.1 ab"));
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
  Batcher batcher(plain_cpu(), {}, {100});
  auto alone = batcher.admit(Bytes(500), nullptr, 0);
  EXPECT_THROW(batcher.admit({}, nullptr, 1), QueueFull);
  alone.reset();
  const auto first = batcher.admit(Bytes(30), nullptr, 30);
  EXPECT_THROW(batcher.admit(Bytes(1), nullptr, 40), QueueFull);
  EXPECT_NO_THROW(batcher.admit(Bytes(1), nullptr, 39));
}

TEST_F(Batching, QueriesAreAnsweredWhileAnotherLaneIsPrepared) {
  start();
  const auto prepare = [&](const Site& site) {
    submit("ab");
    site.yield();
    EXPECT_EQ(answers(), "ab");
    return std::make_unique<Echo>(site, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  batcher_->stop_preparing();
  const Preparer endless = [](const Site& site) -> std::unique_ptr<Workload> {
    for (;;) site.yield();
  };
  EXPECT_THAT([&] { batcher_->add(endless, 1); }, fails(ErrorKind::kUnavailable, "stopping"));
}

TEST_F(Batching, AQueryWaitsForMemoryThatAPreparationHolds) {
  start();
  bool held = true;
  during_pass_ = [&](const Step& /*pass*/) {
    if (held) throw OverBudget("no room");
  };
  const auto prepare = [&](const Site& site) {
    submit("a");
    site.yield();
    held = false;
    return std::make_unique<Echo>(site, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  EXPECT_EQ(answers(), "a");
  EXPECT_THAT(passes_, ElementsAre("cpu 0 a", "cpu 0 a"));

  held = true;
  submit("b");
  EXPECT_THAT([&] { answers(); }, fails(ErrorKind::kUnavailable, "no room"));
}

TEST_F(Batching, APreparationStartsAgainIfAPassMovesTheWork) {
  during_pass_ = [](const Step& pass) {
    if (pass.starts_with("reference")) fail(ErrorKind::kDevice, "fault");
  };
  start({make_reference_device, plain_cpu().first});
  std::vector<std::string> steps;
  const auto prepare = [&](const Site& site) {
    steps.push_back("start on " + site.store.device().info().kind);
    submit("a");
    site.yield();
    steps.emplace_back("end");
    return std::make_unique<Echo>(site, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  EXPECT_EQ(answers(), "aa");
  EXPECT_THAT(steps, ElementsAre("start on reference", "start on cpu", "end"));
}

TEST_F(Batching, AFailedPassIsRunAgainOnTheFallback) {
  during_pass_ = [](const Step& pass) {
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
  during_pass_ = [](const Step&) { fail(ErrorKind::kDevice, "fault"); };
  bool told = false;
  start(plain_cpu(), {nullptr, [&](const Error&) { told = true; }});
  submit("a");
  EXPECT_THAT([&] { answers(); }, fails(ErrorKind::kDevice, "fault"));
  EXPECT_TRUE(told);
}

TEST_F(Batching, IdleWorkStandsBackAtTheNextTileAndThenGoesOn) {
  start(plain_cpu(), {}, 3);
  run_script({{"cpu 0.0 a", [&] { submit("xy", 0, nullptr, Priority::kIdle); }},
              {"cpu 0.0 xy", [&] { submit("b"); }}});
  EXPECT_EQ(answers(), "axyb");
  EXPECT_THAT(passes_, ElementsAre("cpu 0.0 a", "cpu 0.1 a", "cpu 0.2 a", "cpu 0.0 xy", "cpu 0.0 b",
                                   "cpu 0.1 b", "cpu 0.2 b", "cpu 0.1 xy", "cpu 0.2 xy"));
}

}  // namespace
}  // namespace blindfetch::testing
