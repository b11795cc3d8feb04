// Each client runs on its own thread, but only one thread runs at a time. When every client waits
// for a reply, the server takes all their queries at once.
#include "bench/round.h"

#include <ctime>
#include <deque>
#include <semaphore>
#include <thread>

#include "base/stopwatch.h"
#include "bench/median.h"

namespace blindfetch::bench {
namespace {

double thread_seconds() {
  timespec now{};
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0) {
    throw std::runtime_error("no thread clock");
  }
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9);
}

v1::Frame parsed(const std::string& bytes) {
  v1::Frame frame;
  if (!frame.ParseFromString(bytes)) throw std::logic_error("a frame did not survive serializing");
  return frame;
}

// A client's stream with one party, which holds what each has sent until the other's turn.
class Stream final : public Transport {
 public:
  // `pause` lets the server run, and says whether to go on.
  explicit Stream(std::function<bool()> pause) : pause_(std::move(pause)) {}

  void write(v1::Frame frame) override {
    if (frame.kind() == v1::KIND_KEYS) key_bytes += wire_bytes(frame);
    requests.push_back(frame.SerializeAsString());
  }
  void end_writes() override {}

  std::optional<v1::Frame> read() override {
    is_awaited = true;
    if ((responses.empty() && !pause_()) || responses.empty()) return std::nullopt;
    v1::Frame frame = parsed(responses.front());
    responses.pop_front();
    return frame;
  }

  Channel channel{*this};
  bool is_awaited = false;
  uint64_t key_bytes = 0;
  std::vector<std::string> requests;
  std::deque<std::string> responses;
  std::unique_ptr<ServerStream> server_stream;
  std::deque<Outgoing> outgoing;

 private:
  std::function<bool()> pause_;
};

class Client {
 public:
  Client(const v1::Database& database, size_t parties, uint64_t first_slot)
      : thread_([this, &database, first_slot] { look_up(database, first_slot); }) {
    while (streams.size() < parties) streams.emplace_back([this] { return pause(); });
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  ~Client() {
    abandoned_ = true;
    resume_.release();
  }

  // Lets the client run until it needs a server. False once it has finished.
  bool step() {
    if (!done_) {
      resume_.release();
      paused_.acquire();
    }
    if (error_) std::rethrow_exception(error_);
    return !done_;
  }

  std::deque<Stream> streams;
  Bytes slots;
  double seconds = 0;
  double ask_seconds = 0;

 private:
  bool pause() {
    if (abandoned_) return false;
    if (ask_seconds == 0) ask_seconds = thread_seconds() - start_;
    paused_.release();
    resume_.acquire();
    return !abandoned_;
  }

  void look_up(const v1::Database& database, uint64_t first_slot) {
    resume_.acquire();
    if (abandoned_) return;
    try {
      start_ = thread_seconds();
      ThreatModel threat_model = ThreatModel::among(streams.size());
      threat_model.least_cover_bytes = 0;
      threat_model.least_security = 0;
      const auto scheme = open_offer(database.manifest(), database.offers(0), threat_model);
      const std::unique_ptr<QueryBatch> batch = scheme->make_batch({&first_slot, 1});
      for (size_t party = 0; party < streams.size(); ++party)
        batch->handshake(party, streams[party].channel);
      std::deque<Spool> spools(streams.size());
      std::vector<std::optional<ByteSource>> replies(streams.size());
      for (size_t party = 0; party < streams.size(); ++party) {
        batch->ask(party, streams[party].channel, spools[party]);
        replies[party] = spools[party].source();
      }
      Spool scratch;
      const Decoded decoded = batch->decoder()(replies, scratch);
      slots = decoded.runs[0].lookup_at(database.manifest(), first_slot).all();
      seconds = thread_seconds() - start_;
    } catch (const std::exception&) {
      error_ = std::current_exception();
    }
    done_ = true;
    paused_.release();
  }

  std::counting_semaphore<> resume_{0};
  std::counting_semaphore<> paused_{0};
  double start_ = 0;
  bool done_ = false;
  std::atomic<bool> abandoned_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

void serve(const DatabaseRegistry& registry, Batcher& batcher, const v1::Open& open,
           std::span<Stream* const> streams) {
  {
    const Batcher::DeviceLock hold =
        batcher.lock_devices();  // until all the queries wait for the pass
    for (Stream* stream : streams) {
      const auto keep = [&](std::optional<Outgoing> reply) {
        if (reply) stream->outgoing.push_back(std::move(*reply));
      };
      if (!stream->server_stream) {
        stream->server_stream = registry.open(open);
        keep(stream->server_stream->start());
      }
      for (std::string& request : std::exchange(stream->requests, {})) {
        keep(stream->server_stream->receive(parsed(std::exchange(request, {}))));
      }
    }
  }
  // A frame of each in turn, as streams side by side would take them.
  for (bool more = true; std::exchange(more, false);) {
    for (Stream* stream : streams) {
      if (stream->outgoing.empty()) continue;
      const v1::Frame frame = stream->outgoing.front().next_frame();
      if (frame.last()) stream->outgoing.pop_front();
      stream->responses.push_back(frame.SerializeAsString());
      more = true;
    }
  }
}

}  // namespace

Round run_round(const Deployment& deployment, Batcher& batcher, const v1::Database& database,
                std::span<const uint64_t> first_slots) {
  const v1::Open open = open_message(database, database.offers(0));
  const size_t parties = deployment.parties();
  std::deque<Client> clients;
  for (const uint64_t slot : first_slots) clients.emplace_back(database, parties, slot);
  Round round;
  for (;;) {
    bool waiting = false;
    for (Client& client : clients) waiting |= client.step();
    if (!waiting) break;
    for (size_t party = 0; party < parties; ++party) {
      std::vector<Stream*> awaited;
      for (Client& client : clients) {
        Stream& stream = client.streams[party];
        if (stream.is_awaited && stream.responses.empty()) awaited.push_back(&stream);
        stream.is_awaited = false;
      }
      const double busy = batcher.busy_seconds();
      const Stopwatch watch;
      serve(deployment.registry(party), batcher, open, awaited);
      round.server_seconds += watch.seconds() / static_cast<double>(parties);
      round.engine_seconds += (batcher.busy_seconds() - busy) / static_cast<double>(parties);
    }
  }
  std::vector<double> seconds;
  for (Client& client : clients) {
    seconds.push_back(client.seconds);
    round.slots.push_back(std::move(client.slots));
  }
  round.ask_seconds = clients[0].ask_seconds;
  round.client_seconds = median(seconds);
  for (Stream& stream : clients[0].streams) {
    round.traffic += stream.channel.take_traffic();
    round.traffic.up += wire_bytes(open);
    round.key_bytes += stream.key_bytes;
  }
  return round;
}

}  // namespace blindfetch::bench
