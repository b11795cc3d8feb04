#include "schemes/dj/tree/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "base/stopwatch.h"
#include "schemes/dj/tree/evaluator.h"

namespace blindfetch::tree {
namespace {

// What every stream of one database shares.
struct Served {
  Params params;
  std::shared_ptr<const Database> database;
  ByteSource slots;
  Batcher& batcher;
  size_t threads;
};

// Lets a few replies compute at a time, oldest first. With their niceness, that leaves any other
// thread at least three quarters of a processor.
class ComputeQueue {
 public:
  static constexpr ptrdiff_t kMostInside = 3;
  static constexpr int kNiceness = 10;

  // Waits for a place, which is held until the result is dropped. `poll` is called meanwhile, and
  // may throw.
  Reservation enter(const std::function<void()>& poll) {
    std::unique_lock lock(mutex_);
    const auto place = waiting_.emplace(waiting_.end());
    lock.unlock();
    Reservation held([this, place] {
      const std::scoped_lock relock(mutex_);
      waiting_.erase(place);
      left_.notify_all();
    });
    const auto is_inside = [&] { return std::distance(waiting_.begin(), place) < kMostInside; };
    for (bool inside = false; !inside;) {
      poll();
      std::unique_lock waiting(mutex_);
      inside = left_.wait_for(waiting, std::chrono::milliseconds(100), is_inside);
    }
    return held;
  }

 private:
  std::mutex mutex_;
  std::condition_variable left_;
  std::list<bool> waiting_;
};

// All databases share one queue, since they share the processors.
ComputeQueue& compute_queue() {
  static ComputeQueue only;
  return only;
}

// A reply that is computed a part at a time, as the network takes it. Tables are made anew for each
// part, so that only replies that the ComputeQueue has admitted hold any.
class TreeReply final : public Reply {
 public:
  TreeReply(const Served& served, Integer modulus, Selections selections,
            std::function<bool()> expired)
      : served_(served),
        modulus_(std::move(modulus)),
        selections_(std::move(selections)),
        expired_(std::move(expired)),
        request_(served.batcher.admit(
            {}, nullptr,
            served.params.query_bytes() + std::min(served.params.reply_bytes(), 2 * kMiB))) {}

  uint64_t size() const override { return served_.params.reply_bytes(); }
  void cancel() override { request_->cancelled = true; }

  // Each part gets a new thread, since a thread cannot raise its priority again.
  Bytes next_part() override {
    return std::async(std::launch::async, &TreeReply::compute, this).get();
  }

 private:
  Bytes compute() {
    const auto poll = [this] {
      if (request_->cancelled) throw QueryCancelled();
      if (expired_()) fail(ErrorKind::kStale, "the database was replaced during the look-up");
    };
    const Reservation place = compute_queue().enter(poll);
    const auto self = static_cast<id_t>(gettid());
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + ComputeQueue::kNiceness);
    ThreadPool pool(served_.threads);
    const Params& params = served_.params;
    const uint64_t count =
        std::min<uint64_t>(params.width() - done_, divide_up(kFrameBytes, params.root_bytes()));
    done_ += count;
    return Answer(params, served_.slots, modulus_, selections_, pool, poll)
        .roots(done_ - count, count, pool);
  }

  const Served& served_;
  Integer modulus_;
  Selections selections_;
  std::function<bool()> expired_;
  std::shared_ptr<Request> request_;
  uint64_t done_ = 0;
};

class Queries final : public Session {
 public:
  explicit Queries(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_KEYS) return served_->params.modulus_bytes();
    return kind == v1::KIND_QUERY ? served_->params.query_bytes() : 0;
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, Bytes&& message) override {
    if ((kind == v1::KIND_KEYS) != (modulus_ == 0)) {
      fail(ErrorKind::kInput, "malformed query: the modulus comes once, before the first query");
    }
    if (kind == v1::KIND_KEYS) {
      modulus_ = read_modulus(served_->params, message);
      return nullptr;
    }
    return std::make_unique<TreeReply>(*served_, modulus_,
                                       read_query(served_->params, modulus_, message), expired_);
  }

  // The end of one reply and all of the next query may have to cross before anything is heard.
  std::chrono::seconds extra_patience() const override {
    return std::chrono::seconds(
        static_cast<int64_t>(std::min(2 * served_->params.link_seconds(), 3600.0)));
  }

  void watch_expiry(const std::function<bool()>& expired) override { expired_ = expired; }

 private:
  std::shared_ptr<const Served> served_;
  Integer modulus_ = 0;
  std::function<bool()> expired_ = [] { return false; };
};

// The best of a few short runs, since other work can only slow one.
double measured_product_seconds(const Params& params) {
  constexpr size_t kProducts = 50;
  const auto multiply = damgard_jurik::trial_products(params.shape().modulus_bits, kProducts);
  double least = HUGE_VAL;
  for (size_t run = 0; run < 5; ++run) {
    const Stopwatch watch;
    multiply();
    least = std::min(least, watch.seconds() / kProducts);
  }
  return least;
}

class Server final : public SchemeServer {
 public:
  explicit Server(Served served) : served_(std::make_shared<const Served>(std::move(served))) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    const Params& own = served_->params;
    require_on_offer(own.variant().name, [&] {
      return Params::parse(own.variant(), served_->database->manifest(), parameters).shape() ==
             own.shape();
    });
    return std::make_unique<Queries>(served_);
  }

 private:
  std::shared_ptr<const Served> served_;
};

}  // namespace

std::unique_ptr<SchemeServer> make_server(const ServerContext& context, Params params) {
  const size_t threads =
      context.options.threads != 0 ? context.options.threads : available_threads();
  const size_t working = std::min(threads, available_threads());
  const double hours =
      params.products() * measured_product_seconds(params) / static_cast<double>(working) / 3600;
  if (hours > 1) {
    fail(ErrorKind::kInput, params.variant().name, " would take about ",
         std::round(10 * hours) / 10, " hours a query on ", working,
         working == 1 ? " thread" : " threads", "; serve this database with seal or lwe");
  }
  return std::make_unique<Server>(Served{std::move(params), context.database,
                                         context.database->slots(), context.batcher, threads});
}

}  // namespace blindfetch::tree
