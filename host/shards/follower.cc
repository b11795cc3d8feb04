#include "host/shards/follower.h"

#include "base/sizes.h"
#include "host/shards/wire.h"

namespace blindfetch {
namespace {

using internal::Order;
using internal::Report;

// Far below what one message can carry.
constexpr size_t kReportBytes = 16 * kMiB;

}  // namespace

void Follower::note_answers() {
  const std::scoped_lock lock(mutex_);
  has_answers_ = true;
  changed_.notify_all();
}

void Follower::follow(Batcher& batcher, const Prepare& prepare,
                      const std::function<void()>& finished) {
  batcher_ = &batcher;
  ranks_.start([this](size_t /*rank*/, const std::string& message) { hear(message); });
  {
    const std::jthread preparer([&](const std::stop_token& stop) { prepare_until(stop, prepare); });
    const std::jthread reporter([&](const std::stop_token& stop) { report_until(stop); });
    ranks_.finish();
    finished();
    batcher.stop_preparing();
  }
  freeing_ = {};
  tickets_.clear();
  editions_.clear();
}

void Follower::agree(const std::string& terms) {
  Report::Step step;
  step.add_notes(terms);
  send_step(std::move(step));
}

void Follower::join(const std::shared_ptr<Lane>& lane) {
  {
    const std::scoped_lock lock(mutex_);
    const auto edition = editions_.find(edition_);
    if (edition == editions_.end()) fail(ErrorKind::kUnavailable, "rank 0 has given this up");
    edition->second.push_back(lane);
  }
  const RankPlace place = ranks_.place();
  Report::Step step;
  for (size_t stripe = place.rank; stripe < lane->notes.size(); stripe += place.count) {
    step.add_notes(std::string(text_of(lane->notes[stripe])));
  }
  send_step(std::move(step));
}

void Follower::submit(const Lane& /*lane*/, const Jobs& /*jobs*/, Priority /*priority*/) {
  throw std::logic_error("only rank 0 has queries for other ranks");
}

void Follower::hear(const std::string& message) {
  Order order;
  if (!order.ParseFromString(message)) {
    watchdog_.lost({ErrorKind::kUnavailable, "rank 0 sent a damaged message"});
    return;
  }
  if (order.has_batch()) {
    take_batch(order.batch());
    for (std::string& blob : *order.mutable_batch()->mutable_blobs()) internal::wipe(blob);
  }
  std::vector<decltype(editions_)::node_type> dropped;
  std::vector<decltype(tickets_)::node_type> withdrawn;  // may end a share, so outlasts the lock
  {
    const std::scoped_lock lock(mutex_);
    missed_beats_ = 0;
    if (order.has_prepare()) {
      editions_[order.prepare().edition()];
      to_prepare_.push_back(order.prepare());
      changed_.notify_all();
    }
    for (const uint64_t number : order.withdrawn_queries()) {
      withdrawn.push_back(tickets_.extract(number));
    }
    for (const uint64_t edition : order.dropped_editions()) {
      dropped.push_back(editions_.extract(edition));
    }
  }
  if (dropped.empty()) return;
  freeing_ = std::async(std::launch::async, [all = std::move(dropped)]() mutable { all.clear(); });
}

// Rank 0 sends a batch only while it holds the lane, and so before it drops the edition.
void Follower::take_batch(const Order::Batch& batch) {
  const RankPlace place = ranks_.place();
  const auto blob = [&](uint32_t index) {
    const std::string& bytes = batch.blobs(static_cast<int>(index));
    return Bytes(bytes.begin(), bytes.end());
  };
  std::map<uint32_t, std::shared_ptr<const Bytes>> keys;
  std::map<uint32_t, std::shared_ptr<Request>> requests;
  std::vector<Query> queries;
  std::vector<uint64_t> numbers;
  uint64_t number = batch.first_number();
  for (const Order::Query& query : batch.queries()) {
    ++number;
    if (query.stripe() % place.count != place.rank) continue;
    std::shared_ptr<Request>& request = requests[query.bytes()];
    if (!request) {
      request = std::make_shared<Request>();
      request->message = blob(query.bytes());
    }
    if (query.has_keys()) {
      std::shared_ptr<const Bytes>& held = keys[query.keys()];
      if (!held) held = std::make_shared<const Bytes>(blob(query.keys()));
      request->keys = held;
    }
    queries.push_back({query.stripe(), request->message, request});
    numbers.push_back(number - 1);
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Lane> lane = editions_.at(batch.edition()).at(batch.lane());
  lock.unlock();
  std::vector<Batcher::Ticket> tickets =
      batcher_->submit(lane, queries, batch.idle() ? Priority::kIdle : Priority::kQuery);
  lock.lock();
  for (size_t i = 0; i < tickets.size(); ++i) tickets_.emplace(numbers[i], std::move(tickets[i]));
  has_answers_ = true;  // some may have come already
  changed_.notify_all();
}

void Follower::prepare_until(const std::stop_token& stop, const Prepare& prepare) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !to_prepare_.empty(); })) {
    const Order::Prepare order = std::move(to_prepare_.front());
    to_prepare_.pop_front();
    if (!editions_.contains(order.edition())) continue;
    lock.unlock();
    edition_ = order.edition();
    Report::Step last;  // so that rank 0 never waits for a step that this rank does not take
    try {
      prepare(order.database(), order.version());
    } catch (const std::exception&) {
      *last.mutable_failure() = internal::current_failure();
    }
    send_step(std::move(last));
    lock.lock();
  }
}

void Follower::report_until(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point beat = Clock::now(); !stop.stop_requested();) {
    std::vector<decltype(tickets_)::node_type> ready;
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, beat, [&] { return has_answers_; });
    has_answers_ = false;
    for (auto next = tickets_.begin(); next != tickets_.end();) {
      const auto one = next++;
      if (one->second.answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        ready.push_back(tickets_.extract(one));
      }
    }
    const bool beats = Clock::now() >= beat;
    const bool lost = beats && ++missed_beats_ == watchdog_.most_missed + 1;
    lock.unlock();

    if (lost) watchdog_.lost({ErrorKind::kUnavailable, "rank 0 has stopped answering"});
    if (beats) beat = Clock::now() + watchdog_.beat;
    Report report;
    size_t size = 0;
    for (auto& ticket : ready) {
      Report::Answer& answer = *report.add_answers();
      answer.set_number(ticket.key());
      try {
        Bytes bytes = ticket.mapped().answer.get();
        answer.set_bytes(bytes.data(), bytes.size());
        wipe(bytes.data(), bytes.size());
      } catch (const std::exception&) {
        *answer.mutable_failure() = internal::current_failure();
      }
      size += answer.bytes().size();
      if (size < kReportBytes) continue;
      send(report);
      size = 0;
    }
    if (beats || report.answers_size() > 0) send(report);
  }
}

void Follower::send_step(Report::Step step) {
  Report report;
  step.set_edition(edition_);
  *report.mutable_step() = std::move(step);
  send(report);
}

// Leaves it empty.
void Follower::send(Report& report) {
  const Placement placement = batcher_->placement();
  report.set_gpu_bytes(placement.gpu);
  report.set_ram_bytes(placement.ram);
  report.set_disk_bytes(placement.disk);
  ranks_.send(report.SerializeAsString());
  for (Report::Answer& answer : *report.mutable_answers()) internal::wipe(*answer.mutable_bytes());
  report.Clear();
}

}  // namespace blindfetch
