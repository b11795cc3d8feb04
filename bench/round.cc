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

class Client final : public Transport {
 public:
  Client(const v1::Database& database, uint64_t first_slot)
      : thread_([this, &database, first_slot] { look_up(database, first_slot); }) {}

  ~Client() override {
    abandoned_ = true;
    resume_.release();
  }

  // Lets the client run until it needs the server. False once it has finished.
  bool step() {
    if (!done_) {
      resume_.release();
      paused_.acquire();
    }
    if (error_) std::rethrow_exception(error_);
    return !done_;
  }

  void write(v1::Frame frame) override { requests.push_back(frame.SerializeAsString()); }
  void end_writes() override {}

  std::optional<v1::Frame> read() override {
    if (responses.empty()) {
      paused_.release();
      resume_.acquire();
    }
    if (abandoned_ || responses.empty()) return std::nullopt;
    v1::Frame frame = parsed(responses.front());
    responses.pop_front();
    return frame;
  }

  std::vector<std::string> requests;
  std::deque<std::string> responses;
  std::unique_ptr<Exchange> exchange;
  std::deque<Outgoing> outgoing;
  Bytes slots;
  Traffic traffic;
  double seconds = 0;

 private:
  void look_up(const v1::Database& database, uint64_t first_slot) {
    resume_.acquire();
    if (abandoned_) return;
    try {
      const double start = thread_seconds();
      const v1::Offer& offer = database.offers(0);
      const auto scheme = open_offer(database.manifest(), offer, least_trust(offer));
      const std::unique_ptr<Inquiry> inquiry = scheme->inquire({&first_slot, 1});
      std::deque<Spool> spools(scheme->parties());
      std::vector<std::optional<ByteSource>> replies;
      for (Spool& spool : spools) {
        Channel channel(*this);
        exchange = nullptr;
        inquiry->ask(replies.size(), channel, spool);
        replies.emplace_back(spool.source());
        traffic += channel.traffic();
      }
      Spool scratch;
      slots = inquiry->decoder()(replies, scratch).slots[0].all();
      seconds = thread_seconds() - start;
    } catch (const std::exception&) {
      error_ = std::current_exception();
    }
    done_ = true;
    paused_.release();
  }

  std::counting_semaphore<> resume_{0};
  std::counting_semaphore<> paused_{0};
  bool done_ = false;
  bool abandoned_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

void serve(const Library& library, Batcher& batcher, const v1::Open& open,
           std::deque<Client>& clients) {
  {
    const Batcher::Lease hold = batcher.lease();  // until all the queries wait for the pass
    for (Client& client : clients) {
      const auto keep = [&](std::optional<Outgoing> reply) {
        if (reply) client.outgoing.push_back(std::move(*reply));
      };
      if (!client.exchange) {
        client.exchange = library.open(open);
        keep(client.exchange->start());
      }
      for (std::string& request : std::exchange(client.requests, {})) {
        keep(client.exchange->receive(parsed(std::exchange(request, {}))));
      }
    }
  }
  // A frame of each in turn, as streams side by side would take them.
  for (bool more = true; std::exchange(more, false);) {
    for (Client& client : clients) {
      if (client.outgoing.empty()) continue;
      const v1::Frame frame = client.outgoing.front().next_frame();
      if (frame.last()) client.outgoing.pop_front();
      client.responses.push_back(frame.SerializeAsString());
      more = true;
    }
  }
}

}  // namespace

Round run_round(const Library& library, Batcher& batcher, const v1::Database& database,
                std::span<const uint64_t> first_slots) {
  const v1::Open open = open_message(database, database.offers(0));
  std::deque<Client> clients;
  for (const uint64_t slot : first_slots) clients.emplace_back(database, slot);
  Round round;
  for (;;) {
    bool waiting = false;
    for (Client& client : clients) waiting |= client.step();
    if (!waiting) break;
    const Stopwatch watch;
    serve(library, batcher, open, clients);
    round.server_seconds += watch.seconds();
  }
  std::vector<double> seconds;
  for (Client& client : clients) {
    seconds.push_back(client.seconds);
    round.slots.push_back(std::move(client.slots));
  }
  round.client_seconds = median(seconds);
  round.traffic = clients[0].traffic;
  const size_t parties = least_trust(open.offer()).parties;
  round.traffic.up += parties * wire_bytes(open);
  round.server_seconds /= static_cast<double>(parties);
  return round;
}

}  // namespace blindfetch::bench
