// The pairs that a party has computed ahead, for one version of a database. They are only ever in
// memory, and each seed leaves once.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "schemes/multiserver/chunks/party.h"

namespace blindfetch::cip {

// Safe from several threads.
class SharePool {
 public:
  // A seed that a client has. Its sum stays in the pool, which drops the oldest when too many are
  // out: so clients that sit on seeds hold no memory that others need.
  struct SeedReservation {
    Secret<uint8_t> seed;
    uint64_t number;
  };

  // A batch may have half of one left beside it, and as much on loan.
  static uint64_t most_bytes(const chunks::Params& params, size_t batch) {
    return (batch + (2 * divide_up(batch, 2))) * params.columns();
  }

  // Makes `batch` pairs whenever no more than half as many are ready.
  SharePool(std::shared_ptr<const chunks::Party> party, size_t batch);

  // Those that it cannot spare are fresh seeds with no sum.
  std::vector<SeedReservation> reserve(size_t count);
  // Every loan ends here, used or not.
  chunks::PrecomputedShare claim(SeedReservation reservation);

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
  uint64_t reservations_ = 0;
  bool failing_ = false;
  double last_seconds_ = 0;

  std::jthread refiller_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch::cip
