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
  Echo(const DeviceContext& device_context, size_t tiles, std::function<void(const Step&)> on_step,
       size_t spare = 0)
      : device_(device_context.memory_manager.device().info().kind),
        tiles_(tiles),
        on_step_(std::move(on_step)),
        spare_(spare) {}

  size_t max_batch() const override { return 4; }
  size_t spare_positions() const override { return spare_; }
  size_t state_words(size_t /*stripe*/) const override { return 16; }
  const Tiles& tiles(size_t /*stripe*/) const override { return tiles_; }

  void begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                     const BatchState& batch_state) override {
    for (size_t i = 0; i < batch_state.count; ++i) {
      batch_state.words[i][0] = *queries[i].bytes.data();
      batch_state.words[i][15] = 0;
    }
  }

  void process_tile(size_t stripe, size_t tile, const Allocation& /*memory*/,
                    const BatchState& batch_state) override {
    std::string letters;
    for (size_t i = 0; i < batch_state.count; ++i) {
      letters += static_cast<char>(batch_state.words[i][0]);
      batch_state.words[i][15] += 1U << tile;
    }
    std::ranges::sort(letters);
    on_step_(
        concat(device_, ' ', stripe, tiles_.size() > 1 ? concat('.', tile) : "", ' ', letters));
  }

  void end_queries(size_t /*stripe*/, std::span<const Query> /*queries*/,
                   const BatchState& batch_state, Answers& answers) override {
    for (size_t i = 0; i < batch_state.count; ++i) {
      const bool whole = batch_state.words[i][15] == (1U << tiles_.size()) - 1;
      const uint8_t answer = whole ? static_cast<uint8_t>(batch_state.words[i][0]) : '?';
      answers.add({&answer, 1}, 1, 1);
    }
  }

 private:
  std::string device_;
  Tiles tiles_;
  std::function<void(const Step&)> on_step_;
  size_t spare_;
};

class Batching : public ::testing::Test {
 protected:
  void start(const DeviceChoice& choice = plain_cpu(), const Batcher::Events& events = {},
             size_t tiles = 1) {
    batcher_ = std::make_unique<Batcher>(choice, events);
    prepared_ = add_prepared(tiles);
  }

  std::shared_ptr<PreparedDatabase> add_prepared(size_t tiles = 1) {
    const auto prepare = [this, tiles](const DeviceContext& device_context) {
      return std::make_unique<Echo>(
          device_context, tiles,
          [this](const Step& step) {
            scans_.push_back(step);
            if (during_scan_) during_scan_(step);
          },
          spare_);
    };
    return batcher_->add(prepare, 2);
  }

  // Starts "a" and takes each action during the step that it names.
  void run_script(std::map<Step, std::function<void()>> actions) {
    std::atomic<size_t> left = actions.size();
    during_scan_ = [&](const Step& step) {
      if (const auto action = actions.extract(step)) {
        action.mapped()();
        --left;
      }
    };
    {
      const auto hold = batcher_->lock_devices();
      submit("a");
    }
    await([&] { return left == 0; });
    const auto hold = batcher_->lock_devices();
    during_scan_ = nullptr;
  }

  void submit(std::string_view letters, size_t stripe = 0,
              const std::shared_ptr<PreparedDatabase>& prepared = nullptr,
              Priority priority = Priority::kQuery, const Flow& flow = {}) {
    for (const char letter : letters) {
      const Query query{stripe, SharedBytes(Bytes(1, letter))};
      responses_.push_back(
          batcher_->submit(prepared ? prepared : prepared_, {&query, 1}, flow, priority)[0]);
    }
  }

  // From a stream whose client has `streams` open.
  void submit_as(uint64_t stream, size_t streams, std::string_view letters) {
    submit(letters, 0, nullptr, Priority::kQuery,
           {stream, std::make_shared<std::atomic<size_t>>(streams)});
  }

  std::string answers() {
    std::string all;
    for (const auto& job : std::exchange(responses_, {})) {
      if (job) all += text_of(job->wait());
    }
    return all;
  }

  size_t spare_ = 0;
  std::vector<Step> scans_;
  std::function<void(const Step&)> during_scan_;
  std::unique_ptr<Batcher> batcher_;
  std::shared_ptr<PreparedDatabase> prepared_;
  Jobs responses_;
};

TEST_F(Batching, ALoneQueryStartsAloneAndLaterOnesShareTheNextScan) {
  std::binary_semaphore started(0);
  std::binary_semaphore finish(0);
  during_scan_ = [&](const Step& scan) {
    if (scan != "cpu 0 a") return;
    started.release();
    finish.acquire();
  };
  start();
  submit("a");
  started.acquire();
  submit("bcd");
  finish.release();
  EXPECT_EQ(answers(), "abcd");
  EXPECT_THAT(scans_, ElementsAre("cpu 0 a", "cpu 0 bcd"));
}

TEST_F(Batching, AScanTakesOneStripeOfOneDatabaseOldestFirst) {
  start();
  const auto other = add_prepared();
  {
    const auto hold = batcher_->lock_devices();
    submit("a");
    submit("x", 1);
    submit("p", 0, other);
    submit("bcde");
    submit("y", 1);
  }
  EXPECT_EQ(answers(), "axpbcdey");
  EXPECT_THAT(scans_, ElementsAre("cpu 0 abcd", "cpu 0 p", "cpu 1 xy", "cpu 0 e"));
}

TEST_F(Batching, AQueryJoinsAtTheNextTileAndWrapsRound) {
  start(plain_cpu(), {}, 3);
  run_script({{"cpu 0.0 a", [&] { submit("b"); }}, {"cpu 0.1 ab", [&] { submit("cde"); }}});
  EXPECT_EQ(answers(), "abcde");
  EXPECT_THAT(scans_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.2 abcd", "cpu 0.0 bcde",
                                  "cpu 0.1 cde", "cpu 0.2 e"));
}

TEST_F(Batching, AWithdrawnQueryLeavesItsScanAtTheNextTile) {
  start(plain_cpu(), {}, 3);
  run_script(
      {{"cpu 0.0 a", [&] { submit("b"); }}, {"cpu 0.1 ab", [&] { responses_[0] = nullptr; }}});
  EXPECT_EQ(answers(), "b");
  EXPECT_THAT(scans_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.2 b", "cpu 0.0 b"));
}

TEST_F(Batching, AfterOneCycleAScanGivesWayToAnotherStripe) {
  start(plain_cpu(), {}, 2);
  run_script({{"cpu 0.0 a",
               [&] {
                 submit("x", 1);
                 submit("b");
               }},
              {"cpu 0.1 ab", [&] { submit("c"); }}});
  EXPECT_EQ(answers(), "axbc");
  EXPECT_THAT(scans_, ElementsAre("cpu 0.0 a", "cpu 0.1 ab", "cpu 0.0 b", "cpu 1.0 x", "cpu 1.1 x",
                                  "cpu 0.0 c", "cpu 0.1 c"));
}

TEST_F(Batching, ALongScanHoldsUpNoOtherDatabase) {
  start(plain_cpu(), {}, 20);
  const auto other = add_prepared();
  run_script({{"cpu 0.0 a", [&] { submit("p", 0, other); }}});
  EXPECT_EQ(answers(), "ap");
  EXPECT_EQ(scans_.at(2), "cpu 0 p");
}

TEST_F(Batching, QueriesInAScanStartAgainOnTheFallback) {
  start({make_reference_device, plain_cpu().first}, {}, 2);
  during_scan_ = [&](const Step& step) {
    if (step == "reference 0.1 ab") fail(ErrorKind::kDevice, "fault");
  };
  {
    const auto hold = batcher_->lock_devices();
    submit("ab");
  }
  EXPECT_EQ(answers(), "ab");
  EXPECT_THAT(scans_,
              ElementsAre("reference 0.0 ab", "reference 0.1 ab", "cpu 0.0 ab", "cpu 0.1 ab"));
}

TEST_F(Batching, AWithdrawnQueryIsNotComputed) {
  start();
  {
    const auto hold = batcher_->lock_devices();
    submit("ab");
    responses_.clear();
    submit("cd");
    responses_.pop_back();
  }
  EXPECT_EQ(answers(), "c");
  EXPECT_THAT(scans_, ElementsAre("cpu 0 c"));
}

TEST_F(Batching, StreamsTakeTurnsHoweverManyQueriesEachHas) {
  start();
  {
    const auto hold = batcher_->lock_devices();
    submit_as(1, 1, "aaaaaa");
    submit_as(2, 1, "bbbb");
    submit_as(3, 1, "c");
  }
  answers();
  EXPECT_THAT(scans_, ElementsAre("cpu 0 aabc", "cpu 0 aabb", "cpu 0 aab"));
}

TEST_F(Batching, AClientsStreamsShareItsTurns) {
  start();
  {
    const auto hold = batcher_->lock_devices();
    submit_as(1, 1, "zzzzzz");
    submit_as(2, 3, "aa");
    submit_as(3, 3, "bb");
    submit_as(4, 3, "cc");
  }
  answers();
  EXPECT_THAT(scans_, ElementsAre("cpu 0 zzzz", "cpu 0 abcz", "cpu 0 abcz"));
}

TEST_F(Batching, ALateQueryJoinsTheNextBatchAheadOfABacklog) {
  start();
  run_script({{"cpu 0 a",
               [&] {
                 submit_as(1, 3, "bbbbbbbb");
                 submit_as(2, 3, "cccccccc");
               }},
              {"cpu 0 bbcc", [&] { submit_as(3, 3, "z"); }}});
  answers();
  EXPECT_THAT(scans_.at(3), ::testing::HasSubstr("z"));
}

TEST_F(Batching, ASparePositionLetsALoneQueryJoinABacklogsScanAtOnce) {
  spare_ = 1;
  start(plain_cpu(), {}, 3);
  run_script({{"cpu 0.0 a", [&] { submit_as(1, 1, "bbbbbbbbbbbb"); }},
              {"cpu 0.1 bbb", [&] { submit_as(2, 1, "z"); }}});
  EXPECT_EQ(answers(), "abbbbbbbbbbbbz");
  EXPECT_THAT(scans_, ::testing::Contains("cpu 0.2 bbbz"));
}

TEST_F(Batching, LoneQueriesNeverKeepABacklogOut) {
  spare_ = 1;
  start(plain_cpu(), {}, 4);
  uint64_t stream = 1;
  std::atomic<bool> has_ended = false;
  during_scan_ = [&](const Step& step) {
    has_ended = has_ended || step.ends_with('y') || stream == 100;
    if (has_ended) return;
    submit_as(++stream, 1, "a");
    if (stream == 10) submit_as(1, 1, "xy");
  };
  {
    const auto hold = batcher_->lock_devices();
    submit("a");
  }
  await([&] { return has_ended.load(); });
  EXPECT_LT(stream, 30);
  answers();
}

TEST_F(Batching, QueriesAreAnsweredWhileAnotherDatabaseIsPrepared) {
  start();
  const auto prepare = [&](const DeviceContext& device_context) {
    submit("ab");
    device_context.yield();
    EXPECT_EQ(answers(), "ab");
    return std::make_unique<Echo>(device_context, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  batcher_->stop_preparing();
  const Preparer endless = [](const DeviceContext& device_context) -> std::unique_ptr<Workload> {
    for (;;) device_context.yield();
  };
  EXPECT_THAT([&] { batcher_->add(endless, 1); }, fails(ErrorKind::kUnavailable, "stopping"));
}

TEST_F(Batching, AQueryWaitsForMemoryThatAPreparationHolds) {
  start();
  bool held = true;
  during_scan_ = [&](const Step& /*scan*/) {
    if (held) throw OverBudget("no room");
  };
  const auto prepare = [&](const DeviceContext& device_context) {
    submit("a");
    device_context.yield();
    held = false;
    return std::make_unique<Echo>(device_context, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  EXPECT_EQ(answers(), "a");
  EXPECT_THAT(scans_, ElementsAre("cpu 0 a", "cpu 0 a"));

  held = true;
  submit("b");
  EXPECT_THAT([&] { answers(); }, fails(ErrorKind::kUnavailable, "no room"));
}

TEST_F(Batching, APreparationStartsAgainIfAScanMovesTheWork) {
  during_scan_ = [](const Step& scan) {
    if (scan.starts_with("reference")) fail(ErrorKind::kDevice, "fault");
  };
  start({make_reference_device, plain_cpu().first});
  std::vector<std::string> steps;
  const auto prepare = [&](const DeviceContext& device_context) {
    steps.push_back("start on " + device_context.memory_manager.device().info().kind);
    submit("a");
    device_context.yield();
    steps.emplace_back("end");
    return std::make_unique<Echo>(device_context, 1, nullptr);
  };
  batcher_->add(prepare, 1);
  EXPECT_EQ(answers(), "aa");
  EXPECT_THAT(steps, ElementsAre("start on reference", "start on cpu", "end"));
}

TEST_F(Batching, AFailedScanIsRunAgainOnTheFallback) {
  during_scan_ = [](const Step& scan) {
    if (scan.starts_with("reference")) fail(ErrorKind::kDevice, "fault");
  };
  std::string warning;
  start({make_reference_device, plain_cpu().first},
        {[&](const Error& cause) { warning = cause.what(); }, nullptr});
  submit("a");
  EXPECT_EQ(answers(), "a");
  EXPECT_THAT(scans_, ElementsAre("reference 0 a", "cpu 0 a"));
  EXPECT_EQ(warning, "fault");
}

TEST_F(Batching, AFailureWithNoFallbackIsReportedAndNotAnswered) {
  during_scan_ = [](const Step&) { fail(ErrorKind::kDevice, "fault"); };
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
  EXPECT_THAT(scans_, ElementsAre("cpu 0.0 a", "cpu 0.1 a", "cpu 0.2 a", "cpu 0.0 xy", "cpu 0.0 b",
                                  "cpu 0.1 b", "cpu 0.2 b", "cpu 0.1 xy", "cpu 0.2 xy"));
}

}  // namespace
}  // namespace blindfetch::testing
