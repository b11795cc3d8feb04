// The work of one Fetch call, whichever protocol carries it.
#pragma once

#include <deque>

#include "server/pir_service.h"

namespace blindfetch {

// One FetchRequest, whose frame's data stays where the network put it if it can.
class FetchRequestView {
 public:
  // Takes a serialized request in pieces. Throws kInput if it is not a FetchRequest.
  explicit FetchRequestView(std::span<const ByteView> pieces);
  FetchRequestView(const FetchRequestView&) = delete;
  FetchRequestView& operator=(const FetchRequestView&) = delete;

  // Each of these returns null unless the request is of that kind.
  const v1::Open* open() const { return parsed_.has_open() ? &parsed_.open() : nullptr; }
  const FrameView* frame() const { return frame_ ? &*frame_ : nullptr; }

  // Returns whether the pieces must outlive this object.
  bool refers_to_pieces() const { return frame_ && !parsed_.has_frame(); }

  // Returns its size on the wire.
  uint64_t wire_bytes() const { return wire_bytes_; }

 private:
  uint64_t wire_bytes_ = kGrpcPrefix;
  v1::FetchRequest parsed_;  // unless `view_frame` could read it
  std::optional<FrameView> frame_;
};

// Takes a call's requests, holds them to the server's limits, and gives the frames of its replies.
// It does no I/O, and one thread uses it at a time. Its functions throw what should end the call.
class FetchHandler {
 public:
  using Clock = std::chrono::steady_clock;

  // A frame to send, and its room in the queue, which the sender should hold until it has gone.
  struct Response {
    SharedFrame frame;
    Reservation room;
  };

  // `service` must outlive the handler.
  FetchHandler(PirService& service, Flow flow) : service_(service), flow_(std::move(flow)) {}
  FetchHandler(const FetchHandler&) = delete;
  FetchHandler& operator=(const FetchHandler&) = delete;
  ~FetchHandler();

  // Polls for room for a request, and returns true once it has taken it; see Waker. Call it only
  // while `is_window_full` is false. `further` is the urgency of a query that follows an unanswered
  // one, and `unread_bytes` is what the network may hold behind the request.
  bool poll_take(const FetchRequestView& request, Urgency further, uint64_t unread_bytes,
                 const Waker& wake);

  // Takes the end of the requests.
  void end_requests() const;

  // Polls for the next frame, and returns nothing if none is owed.
  std::optional<Response> poll_response(const Waker& wake);

  // Returns whether the client has sent enough, since this was last asked, for its time limit to
  // start afresh.
  bool take_progress() { return std::exchange(has_progress_, false); }

  // Returns whether any frame is still to come for the requests so far.
  bool owes_response() const { return !outgoing_.empty(); }

  // Returns whether as many messages are unanswered as the scheme allows.
  bool is_window_full() const { return stream_ && unanswered_ >= stream_->window(); }

  // Returns whether it has taken that many in all.
  bool has_had_whole_window() const { return stream_ && messages_ >= stream_->window(); }

  // Returns how long the call may wait on its client.
  Clock::duration patience() const;

  // Returns the time by which the call must end, since its database has been replaced. The second
  // throws kStale once that has come.
  Clock::time_point expiry() const {
    return stream_ ? stream_->expiry() : Clock::time_point::max();
  }
  void require_in_time(Clock::time_point now) const;

  // Records the call in the metrics as one that ended well.
  void note_success() const;

 private:
  void take_open(const v1::Open& open);
  bool poll_take_frame(const FrameView& frame, Urgency urgency, uint64_t unread_bytes,
                       const Waker& wake);

  PirService& service_;
  Flow flow_;
  Clock::time_point start_ = Clock::now();
  std::unique_ptr<ServerStream> stream_;
  std::deque<Outgoing> outgoing_;
  v1::Open open_;  // without its parameters
  Traffic traffic_;
  ProgressTracker progress_;
  size_t queries_ = 0;
  size_t messages_ = 0;  // that have a reply
  size_t unanswered_ = 0;
  bool has_progress_ = false;
};

}  // namespace blindfetch
