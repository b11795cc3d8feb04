#include "schemes/lwe/gather.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "schemes/api/striped_evaluator.h"
#include "schemes/lwe/selector.h"

namespace blindfetch::lwe {
namespace {

// Each level leaves the first or the second half of the windows.
std::vector<uint64_t> halvings(uint64_t window_groups, size_t levels) {
  std::vector<uint64_t> groups;
  for (size_t left = levels + 1; left-- > 0;) groups.push_back(window_groups << left);
  return groups;
}

struct NoData {
  Tiles tiles{nullptr};
};

// A query's bytes are the stripes' windows, and its keys are its levels.
class GatherEvaluator final : public StripedEvaluator<NoData> {
 public:
  GatherEvaluator(const DeviceContext& device_context, const Params& params, size_t levels)
      : StripedEvaluator(device_context),
        groups_(params.reply_groups() << levels),
        ring_(device_, ring()),
        selector_(device_context, ring_.view(), params, 0,
                  halvings(params.reply_groups(), levels)) {
    stripes_.emplace_back();
    fit_batch(device_context.memory_manager.work_bytes(), least_work_bytes(), 128);
  }

  uint64_t least_work_bytes() const override {
    return (state_words(0) * sizeof(uint32_t)) + selector_.work_bytes();
  }

  size_t state_words(size_t /*stripe*/) const override { return groups_ * kGroupWords; }

  void begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                     const BatchState& batch_state) override {
    transfers_.upload({reinterpret_cast<uint8_t*>(batch_state.words.data),
                       batch_state.words.stride * sizeof(uint32_t)},
                      rows_of(queries));
  }

  void process_tile(size_t /*stripe*/, size_t /*tile*/, const Allocation& /*memory*/,
                    const BatchState& /*batch_state*/) override {}

  void end_queries(size_t /*stripe*/, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override {
    std::vector<SharedBytes> levels;
    levels.reserve(queries.size());
    for (const Query& query : queries) levels.push_back(query.keys);
    selector_.select(groups_at(batch_state.words.data, batch_state.count, groups_), levels,
                     answers);
  }

 private:
  size_t groups_;
  DeviceRing ring_;
  Selector selector_;
};

}  // namespace

// It queues each query's last levels as soon as its windows have come, so that the queries of a
// message share that step too.
class Gatherer::Gathering final : public Reply {
 public:
  Gathering(Gatherer gatherer, Request request, std::unique_ptr<Reply> windows)
      : gatherer_(std::move(gatherer)),
        request_(std::move(request)),
        queries_(request_.message.size() / gatherer_.query_bytes_),
        windows_(std::move(windows)) {}

  uint64_t size() const override { return queries_ * gatherer_.reply_bytes_; }

  std::optional<SharedBytes> poll_part(const Waker& wake) override {
    std::vector<Query> ready;
    for (; gathered_ < queries_ && poll_windows(wake); ++gathered_) {
      const size_t end = (gathered_ + 1) * gatherer_.query_bytes_;
      ready.push_back(
          {0, std::exchange(buffer_, {}),
           request_.message.slice(end - gatherer_.level_bytes_, gatherer_.level_bytes_)});
    }
    std::ranges::move(gatherer_.batcher_.submit(gatherer_.prepared_, ready, request_.flow),
                      std::back_inserter(jobs_));
    if (jobs_.empty()) return std::nullopt;
    std::optional<SharedBytes> part = jobs_.front()->answer.poll(wake);
    if (part) jobs_.pop_front();
    return part;
  }

 private:
  // Returns true once `buffer_` has all the windows of the next query.
  bool poll_windows(const Waker& wake) {
    const size_t all = gatherer_.stripes_ * gatherer_.window_bytes_;
    while (filled_ < all) {
      const std::optional<SharedBytes> window = windows_->poll_part(wake);
      if (!window) return false;
      if (filled_ == 0) buffer_ = gatherer_.batcher_.pool().take(all);
      std::copy_n(window->begin(), window->size(), buffer_.begin() + filled_);
      filled_ += window->size();
    }
    filled_ = 0;
    return true;
  }

  Gatherer gatherer_;
  Request request_;
  size_t queries_;
  std::unique_ptr<Reply> windows_;
  size_t gathered_ = 0;
  SharedBytes buffer_;
  size_t filled_ = 0;
  std::deque<std::shared_ptr<Job>> jobs_;
};

Gatherer::Gatherer(Batcher& batcher, const Params& params, const Striping& striping)
    : batcher_(batcher),
      stripes_(striping.stripes.size()),
      window_bytes_(params.reply_groups() * kGroupWords * sizeof(uint32_t)),
      query_bytes_(params.query_bytes()),
      level_bytes_(params.shape().levels * kLevelBytes),
      reply_bytes_(params.reply_bytes()),
      prepared_(batcher.add(
          [params, levels = striping.gathered_levels](const DeviceContext& device_context) {
            return std::make_unique<GatherEvaluator>(device_context, params, levels);
          },
          1)) {}

std::unique_ptr<Reply> Gatherer::finish(const Request& request,
                                        std::unique_ptr<Reply> windows) const {
  return std::make_unique<Gathering>(*this, request, std::move(windows));
}

}  // namespace blindfetch::lwe
