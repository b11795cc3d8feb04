#include "schemes/multiserver/cip/share_pool.h"

#include <algorithm>

#include "base/stopwatch.h"

namespace blindfetch::cip {
namespace {

Secret<uint8_t> fresh_seed() {
  Secret<uint8_t> seed(chunks::kSeedBytes);
  fill_with_secrets(seed);
  return seed;
}

}  // namespace

SharePool::SharePool(std::shared_ptr<const chunks::Party> party, size_t batch)
    : party_(std::move(party)), batch_(batch) {
  if (batch > 0)
    refiller_ = std::jthread([this](const std::stop_token& stop) { refill_until(stop); });
}

// Once the pool is low, a stream gets sums for only one look-up, so that a few streams cannot take
// the rest.
std::vector<SharePool::SeedReservation> SharePool::reserve(size_t count) {
  std::vector<SeedReservation> reservations;
  reservations.reserve(count);
  const size_t most_reserved = divide_up(batch_, 2);
  const std::scoped_lock lock(mutex_);
  while (reservations.size() < count) {
    if (ready_.empty() || reservations.size() >= most_reserved ||
        (is_low() && reservations.size() >= party_->params().rows_per_lookup())) {
      reservations.push_back({fresh_seed(), next_number_++});
      continue;
    }
    reserved_.emplace(next_number_, std::move(ready_.front().sum));
    reservations.push_back({std::move(ready_.front().seed), next_number_++});
    ready_.pop_front();
    if (reserved_.size() > most_reserved) reserved_.erase(reserved_.begin());
  }
  if (is_low()) drawn_.notify_one();
  return reservations;
}

chunks::PrecomputedShare SharePool::claim(SeedReservation reservation) {
  const std::scoped_lock lock(mutex_);
  const auto held = reserved_.extract(reservation.number);
  return {std::move(reservation.seed), held ? std::move(held.mapped()) : Secret<uint8_t>()};
}

PoolStatus SharePool::status() const {
  const std::scoped_lock lock(mutex_);
  return {ready_.size(), batch_, is_low() && !failing_, last_seconds_};
}

// A failure is not reported here. Queries meet the same one when the pool is empty.
void SharePool::refill_until(const std::stop_token& stop) {
  constexpr std::chrono::seconds kLongestPause(64);
  std::chrono::seconds pause(1);
  std::unique_lock lock(mutex_);
  while (drawn_.wait(lock, stop, [&] { return is_low(); }) && !stop.stop_requested()) {
    failing_ = false;
    lock.unlock();
    const Stopwatch watch;
    std::vector<chunks::PrecomputedShare> shares;
    try {
      shares.resize(batch_);
      for (chunks::PrecomputedShare& share : shares) share.seed = fresh_seed();
      if (!party_->precompute(shares, stop)) return;
    } catch (const std::exception&) {
      shares.clear();
    }
    lock.lock();
    if (shares.empty()) {
      failing_ = true;
      drawn_.wait_for(lock, stop, pause, [] { return false; });
      pause = std::min(2 * pause, kLongestPause);
      continue;
    }
    std::ranges::move(shares, std::back_inserter(ready_));
    last_seconds_ = watch.seconds();
    pause = std::chrono::seconds(1);
  }
}

}  // namespace blindfetch::cip
