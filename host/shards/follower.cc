#include "host/shards/follower.h"

#include "base/sizes.h"
#include "host/shards/wire.h"

namespace blindfetch {
namespace {

using internal::Command;
using internal::Report;

// Far below what one message can carry.
constexpr size_t kReportBytes = 16 * kMiB;

}  // namespace

void Follower::notify_answers() {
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
  responses_.clear();
  generations_.clear();
}

void Follower::agree(const std::string& fingerprint) {
  Report::Step step;
  step.add_all_metadata(fingerprint);
  send_step(std::move(step));
}

void Follower::join(const std::shared_ptr<PreparedDatabase>& prepared) {
  {
    const std::scoped_lock lock(mutex_);
    const auto generation = generations_.find(generation_);
    if (generation == generations_.end()) fail(ErrorKind::kUnavailable, "rank 0 has given this up");
    generation->second.push_back(prepared);
  }
  const RankPlace place = ranks_.place();
  Report::Step step;
  for (size_t stripe = place.rank; stripe < prepared->all_metadata.size(); stripe += place.count) {
    step.add_all_metadata(std::string(text_of(prepared->all_metadata[stripe])));
  }
  send_step(std::move(step));
}

void Follower::submit(const PreparedDatabase& /*prepared*/, const Jobs& /*jobs*/,
                      const Flow& /*flow*/, Priority /*priority*/) {
  throw std::logic_error("only rank 0 has queries for other ranks");
}

void Follower::hear(const std::string& message) {
  Command command;
  if (!command.ParseFromString(message)) {
    watchdog_.lost({ErrorKind::kUnavailable, "rank 0 sent a damaged message"});
    return;
  }
  if (command.has_batch()) {
    take_batch(command.batch());
    for (std::string& blob : *command.mutable_batch()->mutable_blobs()) internal::wipe(blob);
  }
  std::vector<decltype(generations_)::node_type> dropped;
  std::vector<decltype(responses_)::node_type> withdrawn;  // may free a shard, so outlasts the lock
  {
    const std::scoped_lock lock(mutex_);
    missed_beats_ = 0;
    if (command.has_prepare()) {
      generations_[command.prepare().generation()];
      to_prepare_.push_back(command.prepare());
      changed_.notify_all();
    }
    for (const uint64_t number : command.withdrawn_queries()) {
      withdrawn.push_back(responses_.extract(number));
    }
    for (const uint64_t generation : command.dropped_generations()) {
      dropped.push_back(generations_.extract(generation));
    }
  }
  if (dropped.empty()) return;
  freeing_ = std::async(std::launch::async, [all = std::move(dropped)]() mutable { all.clear(); });
}

// Rank 0 sends a batch only while it holds the PreparedDatabase, so the generation is still here.
void Follower::take_batch(const Command::Batch& batch) {
  const RankPlace place = ranks_.place();
  std::map<uint32_t, SharedBytes> blobs;
  const auto blob = [&](uint32_t index) {
    const auto [held, is_new] = blobs.try_emplace(index);
    if (is_new) {
      held->second = batcher_->pool().copy_of(bytes_of(batch.blobs(static_cast<int>(index))),
                                              Secrecy::kSecret);
    }
    return held->second;
  };
  std::vector<Query> queries;
  std::vector<uint64_t> numbers;
  uint64_t number = batch.first_number();
  for (const Command::Query& query : batch.queries()) {
    ++number;
    if (query.stripe() % place.count != place.rank) continue;
    queries.push_back({query.stripe(), blob(query.bytes()),
                       query.has_keys() ? blob(query.keys()) : SharedBytes()});
    numbers.push_back(number - 1);
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<PreparedDatabase> prepared =
      generations_.at(batch.generation()).at(batch.prepared());
  lock.unlock();
  const Flow flow{batch.flow(), std::make_shared<std::atomic<size_t>>(batch.client_streams())};
  Jobs responses =
      batcher_->submit(prepared, queries, flow, batch.idle() ? Priority::kIdle : Priority::kQuery);
  lock.lock();
  for (size_t i = 0; i < responses.size(); ++i)
    responses_.emplace(numbers[i], std::move(responses[i]));
  has_answers_ = true;  // some may have come already
  changed_.notify_all();
}

void Follower::prepare_until(const std::stop_token& stop, const Prepare& prepare) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !to_prepare_.empty(); })) {
    const Command::Prepare command = std::move(to_prepare_.front());
    to_prepare_.pop_front();
    if (!generations_.contains(command.generation())) continue;
    lock.unlock();
    generation_ = command.generation();
    Report::Step last;  // so that rank 0 never waits for a step that this rank does not take
    try {
      prepare(command.database(), command.version());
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
    struct Ready {
      decltype(responses_)::node_type job;  // may free a shard, so outlasts the lock
      SharedBytes answer;
      std::optional<Report::Failure> failure;
    };
    std::vector<Ready> ready;
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, beat, [&] { return has_answers_; });
    has_answers_ = false;
    for (auto next = responses_.begin(); next != responses_.end();) {
      const auto one = next++;
      try {
        if (auto answer = one->second->answer.poll([this] { notify_answers(); })) {
          ready.push_back({responses_.extract(one), std::move(*answer)});
        }
      } catch (const std::exception&) {
        ready.push_back({responses_.extract(one), {}, internal::current_failure()});
      }
    }
    const bool beats = Clock::now() >= beat;
    const bool lost = beats && ++missed_beats_ == watchdog_.most_missed + 1;
    lock.unlock();

    if (lost) watchdog_.lost({ErrorKind::kUnavailable, "rank 0 has stopped answering"});
    if (beats) beat = Clock::now() + watchdog_.beat;
    Report report;
    size_t size = 0;
    for (const auto& [job, bytes, failure] : ready) {
      Report::Answer& answer = *report.add_answers();
      answer.set_number(job.key());
      if (failure) *answer.mutable_failure() = *failure;
      answer.set_bytes(std::string(text_of(bytes)));
      wipe(bytes.data(), bytes.size());
      size += bytes.size();
      if (size < kReportBytes) continue;
      send(report);
      size = 0;
    }
    if (beats || report.answers_size() > 0) send(report);
  }
}

void Follower::send_step(Report::Step step) {
  Report report;
  step.set_generation(generation_);
  *report.mutable_step() = std::move(step);
  send(report);
}

// Adds the placement, sends the report, and then wipes and clears it.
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
