// gRPC's threads take requests in and queue their work, so a window of queries shares a scan. The
// stream's own thread waits for the answers and writes them, so a slow client holds up only itself.
#include "server/fetch_stream.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/stopwatch.h"

namespace blindfetch {
namespace {

class FetchStream final : public FetchReactor {
 public:
  FetchStream(StreamContext stream_context, const DatabaseRegistry& registry)
      : stream_context_(std::move(stream_context)),
        registry_(registry),
        patience_(stream_context_.limits.idle) {}

  static FetchStream* start(const std::shared_ptr<FetchStream>& stream) {
    const std::scoped_lock lock(stream->mutex_);
    std::thread([stream] { stream->write_all(); }).detach();
    stream->self_ = stream;
    stream->read_if_room();
    return stream.get();
  }

  void OnReadDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    reading_ = false;
    if (outcome_) return;
    try {
      if (ok) {
        take_request();
        read_if_room();
      } else {
        heard_all_ = true;
        if (!server_stream_) {
          fail(ErrorKind::kInput, "malformed query: the stream ended before it was opened");
        }
        server_stream_->end();
      }
    } catch (const std::exception&) {
      end_with(stream_context_.metrics.failure());
    }
    changed_.notify_one();
  }

  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    writing_ = false;
    if (!ok) end_with(grpc::Status::CANCELLED);
    changed_.notify_one();
  }

  void OnCancel() override {
    const std::scoped_lock lock(mutex_);
    end_with(grpc::Status::CANCELLED);
    changed_.notify_one();
  }

  void OnDone() override {
    std::shared_ptr<FetchStream> last;  // outlives the lock
    const std::scoped_lock lock(mutex_);
    last = std::move(self_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void end_with(const grpc::Status& status) {
    if (!outcome_) outcome_ = status;
    for (Outgoing& message : outgoing_) message.cancel();
  }

  bool expired() const { return server_stream_ && server_stream_->expired(); }

  void take_request() {
    if (server_stream_ ? !request_.has_frame() : !request_.has_open()) {
      fail(ErrorKind::kInput, "malformed query: a stream is one Open, then frames");
    }
    std::optional<Outgoing> message;
    if (server_stream_) {
      message = take_frame(request_.frame());
    } else {
      server_stream_ = registry_.open(request_.open());
      open_ = request_.open();
      traffic_.up += wire_bytes(open_);
      ++advances_;
      patience_ += server_stream_->extra_patience();
      message = server_stream_->start();
    }
    if (message) outgoing_.push_back(std::move(*message));
  }

  std::optional<Outgoing> take_frame(const v1::Frame& frame) {
    const size_t most = stream_context_.limits.queries;
    if (frame.kind() == v1::KIND_QUERY && frame.offset() == 0 && ++queries_ > most) {
      throw OverLimit("queries", concat("a stream may have at most ", most, " queries"));
    }
    std::optional<Outgoing> reply = server_stream_->receive(frame);
    unanswered_ += reply ? 1 : 0;
    traffic_.up += wire_bytes(frame);
    advances_ += progress_.add(frame.data().size(), frame.last()) ? 1 : 0;
    return reply;
  }

  void read_if_room() {
    if (outcome_ || reading_ || heard_all_ ||
        (server_stream_ && unanswered_ >= server_stream_->window())) {
      return;
    }
    reading_ = true;
    StartRead(&request_);
  }

  // Waits until `done()`. Returns false if the version expires or the idle limit passes first.
  // Progress in the requests restarts that limit, since a client sends a window before it reads.
  template <class Done>
  bool wait_on_client(Lock& lock, Done done) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds kExpiryCheck(250);
    uint64_t advances = advances_;
    Clock::time_point deadline = Clock::now() + patience_;
    while (!done()) {
      if (std::exchange(advances, advances_) != advances_) deadline = Clock::now() + patience_;
      if (Clock::now() >= deadline || expired()) return false;
      changed_.wait_until(lock, std::min(deadline, Clock::now() + kExpiryCheck));
    }
    return true;
  }

  void write_all() {
    Lock lock(mutex_);
    while (!outcome_) {
      if (outgoing_.empty() && heard_all_) {
        end_with(grpc::Status::OK);
      } else if (expired()) {
        end_with({grpc::StatusCode::FAILED_PRECONDITION,
                  "the database was replaced during the look-up"});
      } else if (!outgoing_.empty()) {
        write_frame(lock);
      } else if (!wait_on_client(lock,
                                 [&] { return outcome_ || heard_all_ || !outgoing_.empty(); }) &&
                 !expired()) {
        end_with({grpc::StatusCode::DEADLINE_EXCEEDED, "the stream was idle for too long"});
      }
    }
    // Withdraws queries that still wait for a scan, and forgets the client, before the server
    // can count this call as over.
    outgoing_.clear();
    server_stream_.reset();
    const grpc::Status status = *outcome_;
    stream_context_.metrics.count_call("Fetch", status);
    if (status.ok()) stream_context_.metrics.time_stream(open_, since_start_.seconds(), traffic_);
    stream_context_.place = {};
    lock.unlock();
    Finish(status);
  }

  void write_frame(Lock& lock) {
    Outgoing& message = outgoing_.front();  // stays in place while others are queued
    lock.unlock();
    std::optional<grpc::Status> failure;
    try {
      *response_.mutable_frame() = message.next_frame();
    } catch (const std::exception&) {
      failure = stream_context_.metrics.failure();
    }
    lock.lock();
    if (failure) end_with(*failure);
    if (failure && failure->error_code() == grpc::StatusCode::DATA_LOSS)
      registry_.note_damage(open_);
    if (outcome_) return;
    writing_ = true;
    traffic_.down += wire_bytes(response_.frame());
    StartWrite(&response_);
    const auto written = [&] { return !writing_; };
    if (!wait_on_client(lock, written)) {
      lock.unlock();
      stream_context_.context.TryCancel();
      lock.lock();
      changed_.wait(lock, written);
    }
    if (!response_.frame().last()) return;
    outgoing_.pop_front();
    unanswered_ -= response_.frame().kind() == v1::KIND_PREAMBLE ? 0 : 1;
    read_if_room();
  }

  StreamContext stream_context_;
  const DatabaseRegistry& registry_;
  std::chrono::milliseconds patience_;
  std::shared_ptr<FetchStream> self_;  // gRPC's reference; the writing thread holds the other

  std::mutex mutex_;
  std::condition_variable changed_;
  v1::FetchRequest request_;
  v1::FetchResponse response_;
  std::unique_ptr<ServerStream> server_stream_;
  std::deque<Outgoing> outgoing_;
  std::optional<grpc::Status> outcome_;
  v1::Open open_;
  Stopwatch since_start_;
  Traffic traffic_;
  ProgressTracker progress_;
  uint64_t advances_ = 0;
  size_t queries_ = 0;
  size_t unanswered_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  bool heard_all_ = false;
};

}  // namespace

FetchReactor* start_fetch_stream(StreamContext stream_context, const DatabaseRegistry& registry) {
  return FetchStream::start(std::make_shared<FetchStream>(std::move(stream_context), registry));
}

}  // namespace blindfetch
