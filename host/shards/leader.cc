#include "host/shards/leader.h"

#include <algorithm>

#include "base/reservation.h"
#include "host/shards/wire.h"

namespace blindfetch {
namespace {

using internal::Command;
using internal::Report;

// How soon a query whose client has gone is withdrawn.
constexpr std::chrono::milliseconds kTick(20);

Error stopping() { return {ErrorKind::kUnavailable, "the server is stopping"}; }

// The stripes of one query share its bytes, so each distinct range of bytes is sent only once.
void add_queries(Command::Batch& batch, const Jobs& jobs) {
  std::map<std::pair<const uint8_t*, size_t>, uint32_t> places;
  const auto place_of = [&](ByteView bytes) {
    const auto [place, fresh] = places.try_emplace({bytes.data(), bytes.size()}, places.size());
    if (fresh) batch.add_blobs(bytes.data(), bytes.size());
    return place->second;
  };
  for (const auto& job : jobs) {
    Command::Query& query = *batch.add_queries();
    query.set_stripe(job->query.stripe);
    query.set_bytes(place_of(job->query.bytes));
    if (!job->query.keys.empty()) query.set_keys(place_of(job->query.keys));
  }
}

}  // namespace

Leader::Leader(Ranks& ranks, Watchdog watchdog)
    : ranks_(ranks), watchdog_(std::move(watchdog)), others_(ranks.place().count) {}

void Leader::start() {
  ranks_.start([this](size_t rank, const std::string& message) { hear(rank, message); });
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch_until(stop); });
}

void Leader::prepare(const std::string& database, const std::string& version,
                     const std::function<void()>& work) {
  generation_ = {new uint64_t(++generations_), [this](const uint64_t* generation) {
                   Command drop;
                   drop.add_dropped_generations(*generation);
                   delete generation;
                   ranks_.send(drop.SerializeAsString());
                 }};
  prepared_databases_ = 0;
  const Reservation current([this] { generation_ = nullptr; });
  Command command;
  command.mutable_prepare()->set_generation(*generation_);
  command.mutable_prepare()->set_database(database);
  command.mutable_prepare()->set_version(version);
  ranks_.send(command.SerializeAsString());
  work();
}

void Leader::finish() {
  ranks_.finish();
  watcher_ = {};
  std::unique_lock lock(mutex_);
  finished_ = true;
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  changed_.notify_all();
  for (const auto& [number, held] : waiting) {
    if (const auto job = held.lock())
      job->answer.set_exception(std::make_exception_ptr(stopping()));
  }
}

std::vector<Report::Step> Leader::gather_step() {
  std::vector<Report::Step> steps(others_.size());
  std::unique_lock lock(mutex_);
  for (size_t rank = 1; rank < steps.size(); ++rank) {
    std::deque<Report::Step>& heard = others_[rank].steps;
    while (steps[rank].generation() != *generation_) {  // those of an abandoned one may come first
      changed_.wait(lock, [&] { return finished_ || !heard.empty(); });
      if (finished_) throw stopping();
      steps[rank] = std::move(heard.front());
      heard.pop_front();
    }
    if (steps[rank].has_failure()) throw internal::error_of(rank, steps[rank].failure());
  }
  return steps;
}

void Leader::agree(const std::string& fingerprint) {
  const std::vector<Report::Step> steps = gather_step();
  for (size_t rank = 1; rank < steps.size(); ++rank) {
    if (steps[rank].all_metadata_size() == 1 && steps[rank].all_metadata(0) == fingerprint)
      continue;
    fail(ErrorKind::kInput, "rank ", rank,
         " would serve other schemes or parameters than rank 0; give every rank the same options");
  }
}

void Leader::join(const std::shared_ptr<PreparedDatabase>& prepared) {
  const std::vector<Report::Step> steps = gather_step();
  for (size_t rank = 1; rank < steps.size(); ++rank) {
    size_t stripe = rank;
    for (const std::string& metadata : steps[rank].all_metadata()) {
      prepared->all_metadata.at(stripe).assign(metadata.begin(), metadata.end());
      stripe += steps.size();
    }
  }
  prepared->generation = generation_;
  prepared->number = prepared_databases_++;
}

void Leader::submit(const PreparedDatabase& prepared, const Jobs& jobs, const Flow& flow,
                    Priority priority) {
  Command command;
  Command::Batch& batch = *command.mutable_batch();
  batch.set_generation(*prepared.generation);
  batch.set_prepared(prepared.number);
  batch.set_idle(priority == Priority::kIdle);
  batch.set_flow(flow.id);
  batch.set_client_streams(flow.streams());
  add_queries(batch, jobs);
  {
    const std::scoped_lock lock(mutex_);
    if (finished_) throw stopping();
    batch.set_first_number(queries_);
    for (const auto& job : jobs) waiting_.emplace(queries_++, job);
  }
  ranks_.send(command.SerializeAsString());
  for (std::string& blob : *batch.mutable_blobs()) internal::wipe(blob);
}

Placement Leader::placement() const {
  Placement total;
  const std::scoped_lock lock(mutex_);
  for (const Other& other : others_) total += other.placement;
  return total;
}

void Leader::hear(size_t rank, const std::string& message) {
  Report report;
  if (!report.ParseFromString(message)) {
    watchdog_.lost({ErrorKind::kUnavailable, concat("rank ", rank, " sent a damaged message")});
    return;
  }
  Jobs jobs;
  {
    const std::scoped_lock lock(mutex_);
    Other& other = others_[rank];
    other.missed_beats = 0;
    other.placement = {report.gpu_bytes(), report.ram_bytes(), report.disk_bytes()};
    if (report.has_step()) {
      other.steps.push_back(std::move(*report.mutable_step()));
      changed_.notify_all();
    }
    for (const Report::Answer& answer : report.answers()) {
      const auto held = waiting_.extract(answer.number());
      jobs.push_back(held ? held.mapped().lock() : nullptr);
    }
  }
  auto job = jobs.begin();
  for (Report::Answer& answer : *report.mutable_answers()) {
    if (*job && answer.has_failure()) {
      (*job)->answer.set_exception(
          std::make_exception_ptr(internal::error_of(rank, answer.failure())));
    } else if (*job) {
      (*job)->answer.set_value(SharedBytes(Bytes(answer.bytes().begin(), answer.bytes().end())));
    }
    internal::wipe(*answer.mutable_bytes());
    ++job;
  }
}

void Leader::withdraw_unwanted(Command& command) {
  std::erase_if(waiting_, [&](const auto& entry) {
    if (!entry.second.expired()) return false;
    command.add_withdrawn_queries(entry.first);
    return true;
  });
}

// It counts its own ticks and not the time, so that a pause of the whole machine loses no rank.
void Leader::watch_until(const std::stop_token& stop) {
  const auto ticks_in_beat = std::max<int64_t>(1, watchdog_.beat / kTick);
  for (int64_t tick = 0; !stop.stop_requested(); ++tick) {
    const bool beats = tick % ticks_in_beat == 0;
    Command command;
    size_t lost = 0;
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, kTick, [] { return false; });
      withdraw_unwanted(command);
      for (size_t rank = 1; beats && rank < others_.size(); ++rank) {
        if (++others_[rank].missed_beats == watchdog_.most_missed + 1) lost = rank;
      }
    }
    if (beats || command.withdrawn_queries_size() > 0) ranks_.send(command.SerializeAsString());
    if (lost != 0) {
      watchdog_.lost({ErrorKind::kUnavailable, concat("rank ", lost, " has stopped answering")});
    }
  }
}

}  // namespace blindfetch
