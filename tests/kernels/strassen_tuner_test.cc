// Which method StrassenTuner chooses under given times, and that every call is right meanwhile.
#include "kernels/strassen_tuner.h"

#include <gtest/gtest.h>

#include "kernels/cpu/cpu_device.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

class StrassenTuning : public ::testing::Test {
 protected:
  static constexpr size_t kRows = 2048;
  static constexpr size_t kColumns = 576;
  static constexpr size_t kBatch = 33;

  StrassenTuning() {
    device_->write_rows(matrix_, 0, bytes_of(random_bytes(kRows * kColumns)));
    const std::string factors = random_bytes(kBatch * kRows);
    factors_ = {*device_, Bytes(factors.begin(), factors.end())};
    StrassenProduct(*device_, 0)
        .add(matrix_, kBatch, {factors_.data(), kRows}, {wanted_.data(), kColumns}, 0);
  }

  // Makes a call for each of these times, which must all be asked for, and then three more.
  void run(const std::vector<double>& seconds) {
    seconds_.assign(seconds.rbegin(), seconds.rend());
    for (size_t i = 0; i < seconds.size() + 3; ++i) {
      const Buffer<uint8_t> sums(*device_, Bytes(kBatch * kColumns));
      tuner_.add(matrix_, prepared_, kBatch, {factors_.data(), kRows}, {sums.data(), kColumns});
      ASSERT_TRUE(sums.to_host(*device_) == wanted_.to_host(*device_)) << "call " << i;
    }
    EXPECT_TRUE(seconds_.empty());
  }

  OptionalMemory allocate(size_t bytes) {
    if (!has_room_) return nullptr;
    ++allocations_;
    return std::make_shared<Allocation>(device_->allocate(bytes));
  }

  double time(const std::function<void()>& work) {
    work();
    if (seconds_.empty()) throw std::logic_error("a call was timed after the search had ended");
    const double seconds = seconds_.back();
    seconds_.pop_back();
    return seconds;
  }

  std::unique_ptr<Device> device_ = make_cpu_device(1);
  ByteMatrix matrix_ = device_->make_matrix(kRows, kColumns);
  Buffer<uint8_t> factors_;
  Buffer<uint8_t> wanted_{*device_, Bytes(kBatch* kColumns)};
  std::vector<double> seconds_;
  bool has_room_ = true;
  size_t allocations_ = 0;
  OptionalMemory prepared_;
  StrassenTuner tuner_{*device_, 0, [this](size_t bytes) { return allocate(bytes); },
                       [this](const auto& work) { return time(work); }};
};

TEST_F(StrassenTuning, KeepsNoSumsThatAreNotClearlyFaster) {
  run({100, 120, 100, 120, 100, 120, 99, 99, 99});
  EXPECT_EQ(prepared_, nullptr);
  EXPECT_EQ(allocations_, 3);
}

TEST_F(StrassenTuning, GoesDeeperOnlyWhileALevelGains) {
  run({100, 500, 100, 90, 100, 90, 95, 95, 95, 89, 89, 89});
  EXPECT_EQ(prepared_, nullptr) << "they beat the plain product, but not depth 1";
}

TEST_F(StrassenTuning, PreparesTheWinningSumsOnceAndAgainIfTheyAreTaken) {
  run({100, 120, 100, 120, 100, 120, 500, 88, 88});
  ASSERT_NE(prepared_, nullptr);
  EXPECT_EQ(allocations_, 4);

  *prepared_ = {};
  has_room_ = false;
  run({});
  has_room_ = true;
  run({});
  EXPECT_EQ(allocations_, 5);
}

TEST_F(StrassenTuning, TriesPreparedSumsOnceThereIsRoom) {
  has_room_ = false;
  run({100, 120, 100, 120, 100, 120});
  has_room_ = true;
  run({88, 88, 88});
  EXPECT_NE(prepared_, nullptr);
}

}  // namespace
}  // namespace blindfetch::testing
