// The clients and the server take turns on one thread. When every client waits for a reply, the
// server takes all their queries at once.
#include "bench/round.h"

#include <algorithm>
#include <ctime>
#include <deque>

#include "base/spool.h"
#include "base/stopwatch.h"
#include "base/thread_pool.h"
#include "bench/median.h"
#include "schemes/api/client_stream.h"
#include "schemes/batch/client.h"

namespace blindfetch::bench {
namespace {

double thread_seconds() {
  timespec now{};
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0) {
    throw std::runtime_error("no thread clock");
  }
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9);
}

// A serialized response, in the pieces in which a server gives it to gRPC.
struct Response {
  std::string prefix;
  std::vector<SharedBytes> data;
};

v1::FetchResponse parsed(const Response& response) {
  std::string bytes = response.prefix;
  for (const SharedBytes& piece : response.data) bytes += text_of(piece);
  v1::FetchResponse message;
  if (!message.ParseFromString(bytes)) throw std::logic_error("a response is malformed");
  return message;
}

// A client's stream with one party, which holds what each has sent until the other's turn.
struct Stream {
  Stream(const Schedule& schedule, QueryBatch& batch, size_t party)
      : client(schedule, batch, party, replies) {}

  // Until the client needs something that has not come.
  void run_client() {
    for (;;) {
      if (client.state() == ClientStream::State::kSending) {
        v1::Frame frame = client.next_frame();
        if (frame.kind() == v1::KIND_KEYS) key_bytes += wire_bytes(frame);
        v1::FetchRequest request;
        *request.mutable_frame() = std::move(frame);
        requests.push_back(request.SerializeAsString());
      } else if (is_awaited() && !responses.empty()) {
        client.receive(parsed(responses.front()).frame());
        responses.pop_front();
      } else {
        return;
      }
    }
  }

  bool is_awaited() const { return client.state() == ClientStream::State::kReceiving; }

  Spool replies;
  ClientStream client;
  uint64_t key_bytes = 0;
  std::vector<std::string> requests;
  std::deque<Response> responses;
  std::unique_ptr<ServerStream> server_stream;
  std::deque<Outgoing> outgoing;
};

class Client {
 public:
  Client(const v1::Manifest& manifest, const v1::Open& open, size_t parties,
         std::span<const uint64_t> first_slots)
      : manifest_(manifest), open_(open), parties_(parties), first_slots_(first_slots) {}

  // Lets the client run until it needs a server. False once it has finished.
  bool step() {
    if (is_done_) return false;
    const double start = thread_seconds();
    if (!batch_) begin();
    for (Stream& stream : streams) stream.run_client();
    if (std::ranges::none_of(streams, &Stream::is_awaited)) {
      for (Stream& stream : streams) {
        stream.client.resume();
        stream.run_client();
      }
    }
    is_done_ = std::ranges::none_of(streams, &Stream::is_awaited);
    if (is_done_) decode();
    seconds += thread_seconds() - start;
    if (ask_seconds == 0) ask_seconds = seconds;
    return !is_done_;
  }

  std::deque<Stream> streams;
  std::vector<Bytes> slots;
  double seconds = 0;
  double ask_seconds = 0;

 private:
  void begin() {
    ThreatModel threat_model = ThreatModel::among(parties_);
    threat_model.least_cover_bytes = 0;
    threat_model.least_security = 0;
    scheme_ = (open_.batch() ? batch::open_batch_offer : open_offer)(manifest_, open_.offer(),
                                                                     threat_model);
    batch_ = scheme_->make_batch(first_slots_);
    const Schedule schedule = scheme_->schedule(first_slots_.size());
    while (streams.size() < parties_) streams.emplace_back(schedule, *batch_, streams.size());
  }

  void decode() {
    std::vector<std::optional<ByteSource>> replies;
    replies.reserve(streams.size());
    for (const Stream& stream : streams) replies.emplace_back(stream.replies.source());
    Spool scratch;
    const Decoded decoded = batch_->decoder()(replies, scratch);
    for (const uint64_t slot : first_slots_) {
      slots.push_back(decoded.runs[decoded.run_of(slots.size())].lookup_at(manifest_, slot).all());
    }
  }

  const v1::Manifest& manifest_;
  const v1::Open& open_;
  size_t parties_;
  std::span<const uint64_t> first_slots_;
  std::unique_ptr<SchemeClient> scheme_;
  std::unique_ptr<QueryBatch> batch_;
  bool is_done_ = false;
};

void take_requests(const DatabaseRegistry& registry, const v1::Open& open, Stream& stream) {
  const auto keep = [&](std::optional<Outgoing> reply) {
    if (reply) stream.outgoing.push_back(std::move(*reply));
  };
  if (!stream.server_stream) {
    stream.server_stream = registry.open(open);
    keep(stream.server_stream->start());
  }
  for (const std::string& request : stream.requests) {
    const std::optional<FrameView> frame = view_frame(std::array{bytes_of(request)});
    if (!frame) throw std::logic_error("a request is malformed");
    keep(stream.server_stream->receive(*frame));
  }
}

void serve(const DatabaseRegistry& registry, Batcher& batcher, const v1::Open& open,
           std::span<Stream* const> streams, ThreadPool& threads) {
  {
    const Batcher::DeviceLock hold =
        batcher.lock_devices();  // until all the queries wait for the scan
    threads.run(streams.size(),
                [&](size_t i, size_t /*worker*/) { take_requests(registry, open, *streams[i]); });
  }
  // A frame of each in turn, as streams side by side would take them.
  for (bool more = true; std::exchange(more, false);) {
    for (Stream* stream : streams) {
      if (stream->outgoing.empty()) continue;
      SharedFrame frame =
          block_on([&](const Waker& wake) { return stream->outgoing.front().poll_frame(wake); });
      if (frame.header.last()) stream->outgoing.pop_front();
      stream->responses.push_back({frame.response_prefix(), std::move(frame.data)});
      more = true;
    }
  }
}

}  // namespace

Round run_round(const Deployment& deployment, Batcher& batcher, const v1::Database& database,
                std::span<const uint64_t> first_slots, size_t threads) {
  ThreadPool receivers(std::min(threads, first_slots.size()));
  const bool in_batch = database.batch_offers_size() > 0;
  v1::Open open = open_message(database, in_batch ? database.batch_offers(0) : database.offers(0));
  open.set_batch(in_batch);
  const size_t parties = deployment.parties();
  const size_t each = in_batch ? first_slots.size() : 1;
  std::deque<Client> clients;
  for (size_t first = 0; first < first_slots.size(); first += each) {
    clients.emplace_back(database.manifest(), open, parties, first_slots.subspan(first, each));
  }
  Round round;
  for (;;) {
    bool waiting = false;
    for (Client& client : clients) waiting |= client.step();
    if (!waiting) break;
    for (size_t party = 0; party < parties; ++party) {
      std::vector<Stream*> awaited;
      for (Client& client : clients) {
        Stream& stream = client.streams[party];
        if (stream.is_awaited()) awaited.push_back(&stream);
      }
      const double busy = batcher.busy_seconds();
      const Stopwatch watch;
      serve(deployment.registry(party), batcher, open, awaited, receivers);
      round.server_seconds += watch.seconds() / static_cast<double>(parties);
      round.scan_seconds += (batcher.busy_seconds() - busy) / static_cast<double>(parties);
      for (Stream* stream : awaited) stream->requests.clear();
    }
  }
  std::vector<double> seconds;
  for (Client& client : clients) {
    seconds.push_back(client.seconds);
    std::ranges::move(client.slots, std::back_inserter(round.slots));
  }
  round.ask_seconds = clients[0].ask_seconds;
  round.client_seconds = median(seconds);
  for (const Stream& stream : clients[0].streams) {
    round.traffic += stream.client.traffic();
    round.traffic.up += wire_bytes(open);
    round.key_bytes += stream.key_bytes;
  }
  return round;
}

}  // namespace blindfetch::bench
