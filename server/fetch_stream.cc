// A stream reads requests ahead as far as its window and the queue allow, so that its queries share
// a scan, and writes each reply as it comes. While it waits for room it reads nothing, and HTTP/2
// slows its client down.
#include "server/fetch_stream.h"

#include "server/raw_messages.h"

namespace blindfetch {
namespace {

class FetchStream final : public StreamCall {
 public:
  explicit FetchStream(GrpcService& methods) : StreamCall(methods, "Fetch") {}

 private:
  void request(void* tag) override {
    methods_.RequestFetch(&context_, &stream_, loop().queue(), loop().queue(), tag);
  }

  std::unique_ptr<StreamCall> successor() const override { return make_fetch_stream(methods_); }
  void finish(const grpc::Status& status, void* tag) override { stream_.Finish(status, tag); }
  bool is_out_of_time(Clock::time_point now) const override { return now >= expiry_; }

  void on_read(bool ok) override { (ok ? has_read_ : has_heard_all_) = true; }
  void on_written() override { written_room_ = {}; }

  bool serve(Clock::time_point now) override {
    if (!handler_) handler_ = std::make_unique<FetchHandler>(service_, flow_);
    expiry_ = handler_->expiry();
    handler_->require_in_time(now);
    if (std::exchange(has_read_, false)) request_.emplace(buffer_);
    // A stream that is stuck cannot wait for its own replies to make room.
    const Urgency further = is_stuck(now) ? Urgency::kSetup : Urgency::kReadAhead;
    if (request_ && handler_->poll_take(request_->view(), further, kStreamWindowBytes, waker())) {
      request_.reset();
      patience_ = handler_->patience();
      if (handler_->take_progress()) note_progress(now);
    }
    if (has_heard_all_) handler_->end_requests();
    if (!is_pending(Operation::kWrite)) write_frame(now);
    const bool owes = handler_->owes_response();
    if (has_heard_all_ && !owes) {
      if (!is_pending(Operation::kWrite)) end_with(grpc::Status::OK);
      return false;
    }
    read_if_room();
    if (!request_ || (owes && !is_stuck(now))) wants_room_since_ = now;
    // The client can then try again, or elsewhere, before it gives the server up.
    if (now - wants_room_since_ > service_.limits().idle / 3) throw QueueFull();
    return !owes && !request_;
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

  void read_if_room() {
    if (request_ || has_heard_all_ || is_pending(Operation::kRead) || handler_->is_window_full())
      return;
    stream_.Read(&buffer_, begin(Operation::kRead));
  }

  // Writes the next frame, if it is ready.
  void write_frame(Clock::time_point now) {
    std::optional<FetchHandler::Response> next = handler_->poll_response(waker());
    if (!next) return;
    written_room_ = std::move(next->room);
    const grpc::ByteBuffer response = raw_response(next->frame);
    note_progress(write_start_ = now);
    // Sending the status too saves a system call. But the client may then see the end before its
    // stream stops counting, so under a limit on its streams the next could be refused.
    if (has_heard_all_ && !handler_->owes_response() && !service_.limits().client_streams) {
      stream_.WriteAndFinish(response, {}, grpc::Status::OK, begin_last_write());
    } else {
      stream_.Write(response, begin(Operation::kWrite));
    }
  }

  void release(const grpc::Status& outcome) override {
    if (outcome.ok()) handler_->note_success();
    request_.reset();
    handler_ = nullptr;
  }

  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};
  grpc::ByteBuffer buffer_;
  std::optional<RawRequest> request_;  // that has been read and not taken
  std::unique_ptr<FetchHandler> handler_;
  Reservation written_room_;  // of the frame that is being written
  Clock::time_point expiry_ = Clock::time_point::max();
  Clock::time_point write_start_;
  Clock::time_point wants_room_since_;  // with no reply of its own to wait for
  bool has_read_ = false;
  bool has_heard_all_ = false;
};

}  // namespace

std::unique_ptr<StreamCall> make_fetch_stream(GrpcService& methods) {
  return std::make_unique<FetchStream>(methods);
}

}  // namespace blindfetch
