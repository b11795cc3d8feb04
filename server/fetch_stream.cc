// A stream reads requests ahead as far as its window and the queue allow, so that its queries share
// a scan, and writes each reply as it comes. While it waits for room it reads nothing, and HTTP/2
// slows its client down.
#include "server/fetch_stream.h"

#include <deque>

#include "server/raw_messages.h"

namespace blindfetch {
namespace {

class FetchStream final : public StreamCall {
 public:
  explicit FetchStream(PirService& service) : StreamCall(service, "Fetch") {}

 private:
  void request(void* tag) override {
    service_.RequestFetch(&context_, &stream_, loop().queue(), loop().queue(), tag);
  }

  std::unique_ptr<StreamCall> successor() const override { return make_fetch_stream(service_); }
  void finish(const grpc::Status& status, void* tag) override { stream_.Finish(status, tag); }
  bool is_out_of_time(Clock::time_point now) const override { return now >= expiry_; }

  void on_read(bool ok) override { (ok ? has_read_ : has_heard_all_) = true; }
  void on_written() override { written_room_ = {}; }

  bool serve(Clock::time_point now) override {
    if (!start_) start_ = now;
    if (server_stream_) expiry_ = server_stream_->expiry();
    if (is_out_of_time(now)) {
      fail(ErrorKind::kStale, "the database was replaced during the look-up");
    }
    if (std::exchange(has_read_, false)) request_.emplace(buffer_);
    if (request_ && take(*request_, now)) request_.reset();
    if (has_heard_all_) check_end();
    if (!is_pending(Operation::kWrite)) write_frame(now);
    if (has_heard_all_ && outgoing_.empty()) {
      if (!is_pending(Operation::kWrite)) end_with(grpc::Status::OK);
      return false;
    }
    read_if_room();
    if (!request_ || (!outgoing_.empty() && !is_stuck(now))) wants_room_since_ = now;
    // The client can then try again, or elsewhere, before it gives the server up.
    if (now - wants_room_since_ > service_.limits().idle / 3) throw QueueFull();
    return outgoing_.empty() && !request_;
  }

  // Whether the client has stopped reading, as it may until it has sent its whole window.
  bool is_stuck(Clock::time_point now) const {
    return is_pending(Operation::kWrite) && now - write_start_ >= EventLoop::kTick;
  }

  void discard_requests() override {
    if (has_heard_all_ || is_pending(Operation::kRead)) return;
    buffer_.Clear();
    stream_.Read(&buffer_, begin(Operation::kRead));
  }

  void check_end() const {
    if (!server_stream_) {
      fail(ErrorKind::kInput, "malformed query: the stream ended before it was opened");
    }
    server_stream_->end();
  }

  void read_if_room() {
    if (request_ || has_heard_all_ || is_pending(Operation::kRead) ||
        (server_stream_ && unanswered_ >= server_stream_->window())) {
      return;
    }
    stream_.Read(&buffer_, begin(Operation::kRead));
  }

  // Returns false if the request must wait for room.
  bool take(const RawRequest& request, Clock::time_point now) {
    if (server_stream_ ? request.frame() == nullptr : request.open() == nullptr) {
      fail(ErrorKind::kInput, "malformed query: a stream is one Open, then frames");
    }
    if (!server_stream_) {
      take_open(*request.open(), now);
    } else if (!take_frame(*request.frame(), now)) {
      return false;
    }
    traffic_.up += request.wire_bytes();
    return true;
  }

  void take_open(const v1::Open& open, Clock::time_point now) {
    server_stream_ = service_.registry().open(open, flow_);
    open_.set_database(open.database());
    open_.set_version(open.version());
    open_.mutable_offer()->set_scheme(open.offer().scheme());
    patience_ += server_stream_->extra_patience();
    note_progress(now);
    if (auto preamble = server_stream_->start()) outgoing_.push_back(std::move(*preamble));
  }

  bool take_frame(const FrameView& frame, Clock::time_point now) {
    const bool starts_query = frame.header.kind() == v1::KIND_QUERY && frame.header.offset() == 0;
    if (const size_t most = service_.limits().queries; starts_query && queries_ == most) {
      throw OverLimit("queries", concat("a stream may have at most ", most, " queries"));
    }
    // A stream that is stuck cannot wait for its own replies to make room.
    Urgency urgency = is_stuck(now) ? Urgency::kSetup : Urgency::kReadAhead;
    if (unanswered_ == 0) urgency = Urgency::kQuery;
    if (!server_stream_->poll_room(frame, urgency, kStreamWindowBytes, waker())) return false;
    queries_ += starts_query ? 1 : 0;
    if (progress_.add(frame.bytes, frame.header.last())) note_progress(now);
    if (std::optional<Outgoing> reply = server_stream_->take(frame)) {
      outgoing_.push_back(std::move(*reply));
      ++unanswered_;
    }
    return true;
  }

  // Writes the next frame, if it is ready.
  void write_frame(Clock::time_point now) {
    const std::optional<SharedFrame> frame = poll_frame();
    if (!frame) return;
    written_room_ = outgoing_.front().room();
    if (frame->header.last()) {
      outgoing_.pop_front();
      unanswered_ -= frame->header.kind() == v1::KIND_PREAMBLE ? 0U : 1U;
    }
    const grpc::ByteBuffer response = raw_response(*frame);
    traffic_.down += kGrpcPrefix + response.Length();
    note_progress(write_start_ = now);
    // Sending the status too saves a system call. But the client may then see the end before its
    // stream stops counting, so under a limit on its streams the next could be refused.
    if (has_heard_all_ && outgoing_.empty() && !service_.limits().client_streams) {
      stream_.WriteAndFinish(response, {}, grpc::Status::OK, begin_last_write());
    } else {
      stream_.Write(response, begin(Operation::kWrite));
    }
  }

  std::optional<SharedFrame> poll_frame() {
    try {
      return outgoing_.empty() ? std::nullopt : outgoing_.front().poll_frame(waker());
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kVerification) service_.registry().note_damage(open_);
      throw;
    }
  }

  void release(const grpc::Status& outcome) override {
    if (outcome.ok()) {
      const std::chrono::duration<double> time = Clock::now() - start_.value_or(Clock::now());
      service_.metrics().time_stream(open_, time.count(), traffic_);
    }
    request_.reset();
    outgoing_.clear();
    // The last stream of a replaced version frees that version, which takes too long for this
    // thread.
    if (server_stream_ && server_stream_->expiry() != Clock::time_point::max()) {
      service_.background().post([last = std::shared_ptr(std::move(server_stream_))] {});
    }
    server_stream_ = nullptr;
  }

  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};
  grpc::ByteBuffer buffer_;
  std::optional<RawRequest> request_;  // that has been read and not taken
  std::unique_ptr<ServerStream> server_stream_;
  std::deque<Outgoing> outgoing_;
  Reservation written_room_;  // of the frame that is being written
  v1::Open open_;             // without its parameters
  Traffic traffic_;
  ProgressTracker progress_;
  std::optional<Clock::time_point> start_;
  Clock::time_point expiry_ = Clock::time_point::max();
  Clock::time_point write_start_;
  Clock::time_point wants_room_since_;  // with no reply of its own to wait for
  size_t queries_ = 0;
  size_t unanswered_ = 0;
  bool has_read_ = false;
  bool has_heard_all_ = false;
};

}  // namespace

std::unique_ptr<StreamCall> make_fetch_stream(PirService& service) {
  return std::make_unique<FetchStream>(service);
}

}  // namespace blindfetch
