// How many keys of hidden records each client has had evaluated.
#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace blindfetch {

// A client's day starts with its first key, and it is forgotten when that ends. It is safe to use
// from several threads.
class KeyQuota {
 public:
  using Clock = std::chrono::steady_clock;

  // Past `most_clients` in one day, further ones share a sixteenth as many counts, so that memory
  // is bounded and nobody goes uncounted.
  explicit KeyQuota(uint64_t keys_per_day, size_t most_clients = size_t{1} << 22U)
      : keys_per_day_(keys_per_day), most_clients_(most_clients) {}

  // Counts `keys` against a client, which is a salted hash of who it is. Throws OverLimit, and
  // counts nothing, if those and `more` would pass its limit.
  void spend(uint64_t client, uint64_t keys, uint64_t more, Clock::time_point now = Clock::now());

 private:
  struct Day {
    Clock::time_point end;
    uint64_t spent = 0;
  };

  uint64_t keys_per_day_;
  size_t most_clients_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Day> days_;
  std::deque<uint64_t> by_end_;
};

}  // namespace blindfetch
