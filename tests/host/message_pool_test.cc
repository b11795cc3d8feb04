#include "host/memory/message_pool.h"

#include <gtest/gtest.h>

#include "base/sizes.h"

namespace blindfetch::testing {
namespace {

class MessageBuffers : public ::testing::Test {
 protected:
  std::vector<SharedBytes> take(size_t count, size_t bytes) {
    std::vector<SharedBytes> all;
    while (all.size() < count) all.push_back(pool_->take(bytes));
    return all;
  }

  size_t allocations_ = 0;
  std::shared_ptr<MessagePool> pool_ = std::make_shared<MessagePool>(
      [this](size_t bytes) {
        ++allocations_;
        return allocate_aligned(bytes);
      },
      20 * kMiB);
};

TEST_F(MessageBuffers, ABatchLiesSideBySideAndTheNextAllocatesNothing) {
  for (size_t round = 0; round < 3; ++round) {
    const std::vector<SharedBytes> batch = take(30, 391000);
    size_t neighbours = 0;
    for (size_t i = 1; i < batch.size(); ++i) {
      const bool follows = batch[i].block() == batch[i - 1].block() &&
                           batch[i].begin() >= batch[i - 1].end() &&
                           batch[i].begin() - batch[i - 1].end() < 391000 / 16;
      neighbours += follows ? 1 : 0;
    }
    EXPECT_EQ(neighbours, 27);
    EXPECT_EQ(allocations_, 3);
  }
}

TEST_F(MessageBuffers, OneThatIsHeldKeepsNoOtherFromUse) {
  const SharedBytes slow = take(10, 391000)[4].slice(1, 1);
  for (const SharedBytes& buffer : take(9, 391000)) EXPECT_NE(buffer.data() + 1, slow.data());
  EXPECT_EQ(allocations_, 1);
}

TEST_F(MessageBuffers, ASecretIsWipedWhenItsLastHolderLetsGo) {
  SharedBytes part = pool_->copy_of(Bytes(1000, 7), Secrecy::kSecret).slice(999, 1);
  const uint8_t* place = part.data();
  EXPECT_EQ(*place, 7);
  part = {};
  const SharedBytes next = pool_->take(1000);
  ASSERT_EQ(next.end() - 1, place);
  EXPECT_EQ(Bytes(next.begin(), next.end()), Bytes(1000));
}

TEST_F(MessageBuffers, HeldBuffersOfManySizesTakeLittleMoreThanTheLimit) {
  std::vector<SharedBytes> held;
  for (size_t bytes = 65536; bytes < 500000; bytes += bytes / 8) held.push_back(pool_->take(bytes));
  EXPECT_LT(pool_->bytes(), 25 * kMiB);
}

TEST_F(MessageBuffers, UnusedBlocksGoAtTheLimitOrAfterAWhile) {
  const SharedBytes kept = pool_->take(100);
  const MessagePool::Clock::time_point before = MessagePool::Clock::now();
  for (size_t bytes = 100000; bytes < 3000000; bytes += bytes / 8) {
    pool_->take(bytes);
    EXPECT_LE(pool_->bytes(), 20 * kMiB);
  }
  pool_->free_unused_since(before);
  EXPECT_GT(pool_->bytes(), kMiB);
  pool_->free_unused_since(MessagePool::Clock::now());
  EXPECT_EQ(pool_->bytes(), 64 * 256);
}

}  // namespace
}  // namespace blindfetch::testing
