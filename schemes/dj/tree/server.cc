#include "schemes/dj/tree/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "base/plural.h"
#include "base/stopwatch.h"
#include "base/task_queue.h"
#include "schemes/dj/tree/evaluator.h"

namespace blindfetch::tree {
namespace {

// What every stream of one database shares.
struct Served {
  Params params;
  std::shared_ptr<const Database> database;
  ByteSource slots;
  size_t threads;
};

// A few replies compute at a time, oldest first. With their niceness, that leaves any other thread
// at least three quarters of a processor. All databases share them, as they share the processors.
constexpr size_t kMostComputing = 3;
constexpr int kNiceness = 10;

TaskQueue& compute_queue() {
  static TaskQueue only(kMostComputing);
  return only;
}

struct TreeQuery {
  std::shared_ptr<const Served> served;
  Integer modulus;
  Selections selections;
};

// Tables are made anew for each part, so that only replies that are computing hold any.
SharedBytes compute_roots(const TreeQuery& query, uint64_t first, uint64_t count,
                          const std::function<bool()>& is_wanted) {
  const auto poll = [&] {
    if (!is_wanted()) fail(ErrorKind::kUnavailable, "the query was withdrawn");
  };
  const auto self = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + kNiceness);
  const Served& served = *query.served;
  ThreadPool pool(served.threads);
  return SharedBytes(
      Answer(served.params, served.slots, query.modulus, query.selections, pool, poll)
          .roots(first, count, pool));
}

// A reply that is computed a part at a time, as the network takes it.
class TreeReply final : public Reply {
 public:
  explicit TreeReply(TreeQuery query)
      : query_(std::make_shared<const TreeQuery>(std::move(query))) {}

  uint64_t size() const override { return query_->served->params.reply_bytes(); }

  std::optional<SharedBytes> poll_part(const Waker& wake) override {
    if (!part_) {
      const Params& params = query_->served->params;
      const uint64_t count =
          std::min<uint64_t>(params.width() - done_, divide_up(kFrameBytes, params.root_bytes()));
      // Each part gets a new thread, since a thread cannot raise its priority again.
      part_ = compute_queue().run<SharedBytes>(
          [query = query_, first = done_, count](const std::function<bool()>& is_wanted) {
            return std::async(std::launch::async, compute_roots, std::cref(*query), first, count,
                              is_wanted)
                .get();
          });
      done_ += count;
    }
    std::optional<SharedBytes> part = part_->poll(wake);
    if (part) part_ = nullptr;
    return part;
  }

 private:
  std::shared_ptr<const TreeQuery> query_;
  std::shared_ptr<AsyncResult<SharedBytes>> part_;
  uint64_t done_ = 0;
};

class Queries final : public Session {
 public:
  explicit Queries(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_KEYS) return served_->params.modulus_bytes();
    return kind == v1::KIND_QUERY ? served_->params.query_bytes() : 0;
  }

  uint64_t answer_bytes(v1::Kind kind, size_t /*message_bytes*/) const override {
    return kind == v1::KIND_QUERY ? std::min(served_->params.reply_bytes(), 2 * kMiB) : 0;
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    if ((kind == v1::KIND_KEYS) != (modulus_ == 0)) {
      fail(ErrorKind::kInput, "malformed query: the modulus comes once, before the first query");
    }
    if (kind == v1::KIND_KEYS) {
      modulus_ = read_modulus(served_->params, request.message);
      return nullptr;
    }
    return std::make_unique<TreeReply>(
        TreeQuery{served_, modulus_, read_query(served_->params, modulus_, request.message)});
  }

  // The end of one reply and all of the next query may have to cross before anything is heard.
  std::chrono::seconds extra_patience() const override {
    return std::chrono::seconds(
        static_cast<int64_t>(std::min(2 * served_->params.link_seconds(), 3600.0)));
  }

 private:
  std::shared_ptr<const Served> served_;
  Integer modulus_ = 0;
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
         std::round(10 * hours) / 10, " hours a query on ", counted(working, "thread"),
         "; serve this database with seal or lwe");
  }
  return std::make_unique<Server>(
      Served{std::move(params), context.database, context.database->slots(), threads});
}

}  // namespace blindfetch::tree
