// Several ranks in the test's own process, with no MPI.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "host/shards/ranks.h"

namespace blindfetch::testing {

class LocalRanks {
 public:
  explicit LocalRanks(size_t count);
  ~LocalRanks();

  Ranks& operator[](size_t rank);
  // From now on, whatever it sends is lost.
  void silence(size_t rank);

 private:
  class One;

  std::mutex mutex_;  // guards every rank's state too
  std::condition_variable_any changed_;
  std::vector<uint64_t> summed_;
  std::vector<std::unique_ptr<One>> ranks_;
};

}  // namespace blindfetch::testing
