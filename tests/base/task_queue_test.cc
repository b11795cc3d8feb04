#include "base/task_queue.h"

#include <gtest/gtest.h>

#include <future>

namespace blindfetch::testing {
namespace {

int result_of(AsyncResult<int>& result) {
  return block_on([&](const Waker& wake) { return result.poll(wake); });
}

TEST(TaskQueue, GivesEachTasksValueOrFailure) {
  TaskQueue queue(2);
  const auto value = queue.run<int>([](const auto& /*is_wanted*/) { return 7; });
  const auto failure =
      queue.run<int>([](const auto& /*is_wanted*/) -> int { throw std::range_error("no"); });
  EXPECT_EQ(result_of(*value), 7);
  EXPECT_THROW(result_of(*failure), std::range_error);
}

TEST(TaskQueue, AWithdrawnTaskStopsOrNeverStartsAndIsNotKept) {
  TaskQueue queue(1);
  std::promise<void> started;
  auto running = queue.run<int>([&](const auto& is_wanted) {
    started.set_value();
    while (is_wanted()) std::this_thread::yield();
    return 0;
  });
  started.get_future().wait();
  const auto count = std::make_shared<int>(0);
  for (size_t i = 0; i < 10; ++i)
    queue.run<int>([count](const auto& /*is_wanted*/) { return ++*count; });
  EXPECT_EQ(count.use_count(), 2);
  running = nullptr;
  EXPECT_EQ(result_of(*queue.run<int>([&](const auto& /*is_wanted*/) { return *count; })), 0);
}

}  // namespace
}  // namespace blindfetch::testing
