#include "tests/support/local_ranks.h"

#include <numeric>

namespace blindfetch::testing {

class LocalRanks::One final : public Ranks {
 public:
  One(LocalRanks& all, size_t rank, size_t count) : all_(all), place_{rank, count, rank, count} {}

  RankPlace place() const override { return place_; }

  uint64_t sum(uint64_t value) override {
    std::unique_lock lock(all_.mutex_);
    const size_t round = all_.summed_.size() / place_.count;
    all_.summed_.push_back(value);
    all_.changed_.notify_all();
    all_.changed_.wait(lock, [&] { return all_.summed_.size() >= (round + 1) * place_.count; });
    const auto values = std::span(all_.summed_).subspan(round * place_.count, place_.count);
    return std::reduce(values.begin(), values.end());
  }

  void start(Handler handler) override {
    reader_ = std::jthread([this, handler](const std::stop_token& stop) {
      std::unique_lock lock(all_.mutex_);
      while (all_.changed_.wait(lock, stop, [&] { return !inbox_.empty(); }) &&
             !stop.stop_requested()) {
        const auto [from, message] = std::move(inbox_.front());
        inbox_.pop_front();
        lock.unlock();
        handler(from, message);
        lock.lock();
      }
    });
  }

  void send(std::string message) override {
    const std::scoped_lock lock(all_.mutex_);
    for (const auto& other : all_.ranks_) {
      if (!silent && (place_.rank == 0) != (other->place_.rank == 0))
        other->inbox_.emplace_back(place_.rank, message);
    }
    all_.changed_.notify_all();
  }

  void finish() override {
    std::unique_lock lock(all_.mutex_);
    finished_ = true;
    all_.changed_.notify_all();
    all_.changed_.wait(lock, [&] { return all_.ranks_[0]->finished_; });
    lock.unlock();
    abandon();
  }

  void abandon() override { reader_ = {}; }

  bool silent = false;

 private:
  LocalRanks& all_;
  RankPlace place_;
  std::deque<std::pair<size_t, std::string>> inbox_;
  bool finished_ = false;
  std::jthread reader_;
};

LocalRanks::LocalRanks(size_t count) {
  while (ranks_.size() < count)
    ranks_.push_back(std::make_unique<One>(*this, ranks_.size(), count));
}

LocalRanks::~LocalRanks() = default;

Ranks& LocalRanks::operator[](size_t rank) { return *ranks_[rank]; }

void LocalRanks::silence(size_t rank) {
  const std::scoped_lock lock(mutex_);
  ranks_[rank]->silent = true;
}

}  // namespace blindfetch::testing
