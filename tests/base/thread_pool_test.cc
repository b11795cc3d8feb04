#include "base/thread_pool.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

TEST(ThreadPool, RunsEachTaskOnceAndNeverSharesAWorker) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> busy(pool.size());
  for (const size_t count : {0U, 1U, 3U, 5000U}) {
    std::vector<int> runs(count);
    pool.run(count, [&](size_t index, size_t worker) {
      EXPECT_EQ(busy.at(worker)++, 0);
      ++runs[index];
      --busy[worker];
    });
    EXPECT_EQ(runs, std::vector(count, 1));
  }
}

TEST(ThreadPool, PassesOnAnExceptionAndStaysUsable) {
  ThreadPool pool(3);
  const auto failing = [](size_t index, size_t) {
    if (index == 70) fail(ErrorKind::kInput, "seventy");
  };
  EXPECT_THAT([&] { pool.run(100, failing); }, fails(ErrorKind::kInput, "seventy"));
  std::atomic<size_t> total = 0;
  pool.run(100, [&](size_t index, size_t) { total += index; });
  EXPECT_EQ(total, 4950);
}

}  // namespace
}  // namespace blindfetch::testing
