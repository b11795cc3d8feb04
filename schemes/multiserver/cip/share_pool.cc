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

PairPool::PairPool(std::shared_ptr<const chunks::Party> party, size_t batch)
    : party_(std::move(party)),
      batch_(batch),
      refiller_([this](const std::stop_token& stop) { refill_until(stop); }) {}

// Once it is low, a stream has pairs for only one look-up, so that a few cannot take the rest.
std::vector<PairPool::Loan> PairPool::lend(size_t count) {
  std::vector<Loan> loans;
  loans.reserve(count);
  const size_t most_lent = divide_up(batch_, 2);
  const std::scoped_lock lock(mutex_);
  while (loans.size() < count) {
    if (ready_.empty() || loans.size() >= most_lent ||
        (is_low() && loans.size() >= party_->params().rows_per_lookup())) {
      loans.push_back({fresh_seed(), loans_++});
      continue;
    }
    lent_.emplace(loans_, std::move(ready_.front().sum));
    loans.push_back({std::move(ready_.front().seed), loans_++});
    ready_.pop_front();
    if (lent_.size() > most_lent) lent_.erase(lent_.begin());
  }
  if (is_low()) drawn_.notify_one();
  return loans;
}

chunks::Pair PairPool::redeem(Loan loan) {
  const std::scoped_lock lock(mutex_);
  const auto held = lent_.extract(loan.number);
  return {std::move(loan.seed), held ? std::move(held.mapped()) : Secret<uint8_t>()};
}

PoolStatus PairPool::status() const {
  const std::scoped_lock lock(mutex_);
  return {ready_.size(), batch_, is_low() && !failing_, last_seconds_};
}

// A failure is not reported here. Queries meet the same one when the pool is empty.
void PairPool::refill_until(const std::stop_token& stop) {
  constexpr std::chrono::seconds kLongestPause(64);
  std::chrono::seconds pause(1);
  std::unique_lock lock(mutex_);
  while (drawn_.wait(lock, stop, [&] { return is_low(); }) && !stop.stop_requested()) {
    failing_ = false;
    lock.unlock();
    const Stopwatch watch;
    std::vector<chunks::Pair> pairs;
    try {
      pairs.resize(batch_);
      for (chunks::Pair& pair : pairs) pair.seed = fresh_seed();
      if (!party_->precompute(pairs, stop)) return;
    } catch (const std::exception&) {
      pairs.clear();
    }
    lock.lock();
    if (pairs.empty()) {
      failing_ = true;
      drawn_.wait_for(lock, stop, pause, [] { return false; });
      pause = std::min(2 * pause, kLongestPause);
      continue;
    }
    std::ranges::move(pairs, std::back_inserter(ready_));
    last_seconds_ = watch.seconds();
    pause = std::chrono::seconds(1);
  }
}

}  // namespace blindfetch::cip
