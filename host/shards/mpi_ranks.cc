// One thread makes every MPI call. It polls, since MPI's own waits spin on a whole core.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "host/shards/ranks.h"

namespace blindfetch {
namespace {

enum Tag : uint8_t { kReport, kFarewell };

// Sent in place of a size, to say that no more messages will come.
constexpr uint64_t kLast = UINT64_MAX;

// A message while MPI has it. A broadcast is its size, and then its bytes.
struct PendingMessage {
  explicit PendingMessage(std::string message = {})
      : bytes(std::move(message)), size(bytes.size()) {}
  PendingMessage(const PendingMessage&) = delete;
  PendingMessage& operator=(const PendingMessage&) = delete;
  ~PendingMessage() { wipe(bytes.data(), bytes.size()); }  // it may hold shares or seeds

  int count() const { return static_cast<int>(bytes.size()); }
  bool is_done() {
    int done = 0;
    MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }
  void broadcast_size() { MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, requests.data()); }
  void broadcast_bytes() {
    MPI_Ibcast(bytes.data(), count(), MPI_BYTE, 0, MPI_COMM_WORLD, &requests[1]);
  }

  std::string bytes;
  uint64_t size;
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

std::pair<size_t, size_t> rank_and_count(MPI_Comm group) {
  int rank = 0;
  int count = 0;
  MPI_Comm_rank(group, &rank);
  MPI_Comm_size(group, &count);
  return {rank, count};
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED) {
      fail(ErrorKind::kUnavailable, "this MPI was built without support for threads");
    }
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    std::tie(place_.rank, place_.count) = rank_and_count(MPI_COMM_WORLD);
    std::tie(place_.local_rank, place_.local_count) = rank_and_count(machine);
    MPI_Comm_free(&machine);
  }

  RankPlace place() const override { return place_; }

  uint64_t sum(uint64_t value) override {
    uint64_t total = 0;
    MPI_Allreduce(&value, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return total;
  }

  void start(Handler handler) override {
    handler_ = std::move(handler);
    poller_ = std::jthread([this](const std::stop_token& stop) { poll_until(stop); });
  }

  void send(std::string message) override {
    if (message.size() > INT_MAX) fail(ErrorKind::kUnavailable, "a batch is too large for MPI");
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    queued_.emplace_back(std::move(message));
    sendable_.notify_one();
  }

  void finish() override {
    if (leads()) send_last();
    poller_.join();
    MPI_Finalize();
  }

  void abandon() override { poller_ = {}; }

 private:
  bool leads() const { return place_.rank == 0; }

  void send_last() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    queued_.emplace_back().size = kLast;
    sendable_.notify_one();
  }

  // Between polls it sleeps for a sixteenth of the time that it has been idle, and at most 1 ms.
  void poll_until(const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    using std::chrono::microseconds;
    const size_t peers = leads() ? place_.count - 1 : 1;
    Clock::time_point active = Clock::now();
    while (!stop.stop_requested()) {
      post_queued();
      const bool heard = leads() ? take_report() : take_order();
      sent_.remove_if([](PendingMessage& pending) { return pending.is_done(); });
      if (heard || !sent_.empty() || has_size_) active = Clock::now();
      if (heard) continue;
      if (farewells_ == peers && sent_.empty()) return;
      std::unique_lock lock(mutex_);
      sendable_.wait_for(lock,
                         std::clamp<Clock::duration>((Clock::now() - active) / 16, microseconds(10),
                                                     microseconds(1000)),
                         [&] { return !queued_.empty(); });
    }
  }

  void post_queued() {
    std::unique_lock lock(mutex_);
    std::list<PendingMessage> messages = std::exchange(queued_, {});
    lock.unlock();
    for (PendingMessage& pending : messages) {
      if (leads()) {
        pending.broadcast_size();
        if (pending.size != kLast) pending.broadcast_bytes();
      } else {
        MPI_Isend(pending.bytes.data(), pending.count(), MPI_BYTE, 0,
                  pending.size == kLast ? kFarewell : kReport, MPI_COMM_WORLD,
                  pending.requests.data());
      }
    }
    sent_.splice(sent_.end(), messages);
  }

  bool take_report() {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
    if (found == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    PendingMessage pending(std::string(static_cast<size_t>(size), 0));
    MPI_Mrecv(pending.bytes.data(), size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    if (status.MPI_TAG == kFarewell) {
      ++farewells_;
    } else {
      handler_(static_cast<size_t>(status.MPI_SOURCE), pending.bytes);
    }
    return true;
  }

  bool take_order() {
    if (farewells_ > 0) return false;
    if (!order_) {
      order_ = std::make_unique<PendingMessage>();
      order_->broadcast_size();
    }
    if (!order_->is_done()) return false;
    if (order_->size == kLast) {
      ++farewells_;
      send_last();
    } else if (!std::exchange(has_size_, !has_size_)) {
      order_->bytes.resize(order_->size);
      order_->broadcast_bytes();
    } else {
      handler_(0, std::exchange(order_, nullptr)->bytes);
    }
    return true;
  }

  RankPlace place_;
  Handler handler_;

  std::mutex mutex_;  // guards the next two
  std::list<PendingMessage> queued_;
  bool closed_ = false;
  std::condition_variable sendable_;

  // Only the polling thread uses these.
  std::list<PendingMessage> sent_;
  std::unique_ptr<PendingMessage> order_;  // the broadcast that is on its way here
  bool has_size_ = false;
  size_t farewells_ = 0;

  std::jthread poller_;  // last, so that it stops before the rest is destroyed
};

}  // namespace

std::unique_ptr<Ranks> join_ranks() {
  const Launch launch = find_launch();
  if (!launch.may_have_others) return nullptr;
  auto ranks = std::make_unique<MpiRanks>();
  const size_t count = ranks->place().count;
  if (count > 1) return ranks;
  // Under a launcher whose protocol it lacks, MPI makes each process a job of its own.
  MPI_Finalize();
  if (launch.least_ranks == 1) return nullptr;
  refuse_launch(launch,
                "MPI finds no other; use the mpirun of the MPI that this program was built with, "
                "or srun --mpi=pmix");
}

}  // namespace blindfetch
