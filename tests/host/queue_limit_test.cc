#include "host/scheduler/queue_limit.h"

#include <gtest/gtest.h>

namespace blindfetch::testing {
namespace {

class QueueRoom : public ::testing::Test {
 protected:
  using Claim = std::shared_ptr<QueueLimit::Claim>;

  std::optional<Reservation> poll(const Claim& claim) {
    return claim->room.poll([this] { ++wakings_; });
  }

  Reservation admitted(uint64_t bytes, Urgency urgency) {
    const std::optional<Reservation> room = poll(limit_->claim(bytes, urgency, 0));
    EXPECT_TRUE(room);
    return room.value_or(Reservation());
  }

  std::shared_ptr<QueueLimit> limit_ = std::make_shared<QueueLimit>(800);
  size_t wakings_ = 0;
};

TEST_F(QueueRoom, ReadingAheadStopsLongBeforeALoneQueryWaits) {
  Reservation bulk = admitted(200, Urgency::kReadAhead);
  const Claim more = limit_->claim(10, Urgency::kReadAhead, 7);
  EXPECT_FALSE(poll(more));
  const Reservation keys = admitted(100, Urgency::kSetup);
  const Reservation query = admitted(50, Urgency::kQuery);
  EXPECT_EQ(limit_->bytes(), 357);
  EXPECT_EQ(wakings_, 0);
  bulk = {};
  EXPECT_EQ(wakings_, 1);
  EXPECT_TRUE(poll(more));
}

TEST_F(QueueRoom, TheUrgentGoFirstAndNoneOvertakesItsOwnKind) {
  Reservation first = admitted(300, Urgency::kQuery);
  Reservation second = admitted(90, Urgency::kQuery);
  const Claim ahead = limit_->claim(1, Urgency::kReadAhead, 0);
  const Claim large = limit_->claim(200, Urgency::kQuery, 0);
  const Claim small = limit_->claim(1, Urgency::kQuery, 0);
  second = {};
  EXPECT_FALSE(poll(small));
  first = {};
  const auto rooms = {poll(large), poll(small)};
  for (const auto& room : rooms) EXPECT_TRUE(room);
  EXPECT_FALSE(poll(ahead));
}

TEST_F(QueueRoom, AClaimThatIsDroppedHoldsUpNoOther) {
  const Reservation held = admitted(300, Urgency::kQuery);
  Claim large = limit_->claim(200, Urgency::kQuery, 5);
  const Claim small = limit_->claim(1, Urgency::kQuery, 0);
  EXPECT_FALSE(poll(small));
  large = nullptr;
  EXPECT_TRUE(poll(small));
  EXPECT_EQ(limit_->bytes(), 300);
}

TEST_F(QueueRoom, OnlyWhatCannotEvenWaitIsRefused) {
  const Reservation held = admitted(400, Urgency::kQuery);
  const Claim waiting = limit_->claim(1, Urgency::kQuery, 299);
  EXPECT_THROW(limit_->claim(1, Urgency::kQuery, 2), QueueFull);
  EXPECT_THROW(limit_->hold_waiting(2), QueueFull);
  const Reservation last = limit_->hold_waiting(1);
  EXPECT_EQ(limit_->bytes(), 700);
}

TEST_F(QueueRoom, KeysNeverKeepOutTheOnlyQuery) {
  const Reservation keys = admitted(5000, Urgency::kSetup);
  EXPECT_FALSE(poll(limit_->claim(1, Urgency::kSetup, 0)));
  const Reservation query = admitted(5000, Urgency::kQuery);
  EXPECT_FALSE(poll(limit_->claim(1, Urgency::kQuery, 0)));
}

}  // namespace
}  // namespace blindfetch::testing
