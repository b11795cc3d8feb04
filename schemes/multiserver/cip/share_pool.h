// The shares that a party has computed ahead, for one version of a database. They are only ever in
// memory, and each seed is given out once.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "schemes/multiserver/chunks/party.h"

namespace blindfetch::cip {

// Keeps precomputed shares ready, and refills itself on a thread of its own. Several threads may
// use it at once.
class SharePool {
 public:
  // A seed that a client has been given. Its sum stays in the pool, which drops the oldest when too
  // many are reserved, so clients that never use their seeds hold no memory that others need.
  struct SeedReservation {
    Secret<uint8_t> seed;
    uint64_t number;  // by which the pool finds the sum
  };

  // Returns the most memory that a pool's sums take: a new batch, half a batch that is still ready,
  // and half a batch that is reserved.
  static uint64_t most_bytes(const chunks::Params& params, size_t batch) {
    return (batch + (2 * divide_up(batch, 2))) * params.columns();
  }

  // Starts a pool that makes `batch` shares whenever no more than half as many are ready. With a
  // `batch` of zero it makes none.
  SharePool(std::shared_ptr<const chunks::Party> party, size_t batch);

  // Returns `count` seeds without waiting for a refill. Where the pool cannot spare a precomputed
  // share, the seed is a fresh one with no sum.
  std::vector<SeedReservation> reserve(size_t count);

  // Ends a reservation and returns its share, whose sum is empty if the pool does not have it.
  // Every reservation must be claimed, whether it is used or not.
  chunks::PrecomputedShare claim(SeedReservation reservation);

  // Returns how many shares are ready, and how refilling is going.
  PoolStatus status() const;

 private:
  bool is_low() const { return batch_ > 0 && ready_.size() <= batch_ / 2; }
  void refill_until(const std::stop_token& stop);

  std::shared_ptr<const chunks::Party> party_;
  size_t batch_;

  mutable std::mutex mutex_;
  std::condition_variable_any drawn_;
  std::deque<chunks::PrecomputedShare> ready_;
  std::map<uint64_t, Secret<uint8_t>> reserved_;
  uint64_t next_number_ = 0;
  bool failing_ = false;
  double last_seconds_ = 0;

  std::jthread refiller_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch::cip
