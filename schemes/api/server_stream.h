// The server's end of one stream: frames in, through a scheme's session, and frames out.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "crypto/secret_random.h"
#include "rpc/frame_codec.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// One message from the server, which it cuts into frames.
class Outgoing {
 public:
  // `room` is what the message and its request count against the queue's limit.
  Outgoing(MessageId id, std::unique_ptr<Reply> reply, Reservation room = {})
      : id_(id), room_(std::move(room)), reply_(std::move(reply)) {}

  // Polls for the next frame; see Waker. Call it until a frame is marked as the last. Throws what
  // Reply::poll_part throws.
  std::optional<SharedFrame> poll_frame(const Waker& wake);

  // Blocks until the next frame is ready, and returns a copy of it.
  v1::Frame next_frame();

  // Returns the room, which the sender of a frame should hold until that has gone.
  const Reservation& room() const { return room_; }

 private:
  MessageId id_;
  Reservation room_;
  std::unique_ptr<Reply> reply_;
  uint64_t offset_ = 0;
  SharedFrame frame_;  // so far
  SharedBytes rest_;   // of the last part
};

// Joins a client's frames into messages, holds them to the session's limits, and hands them to the
// session. It copies a message's bytes once, into the batcher's pool. It does no I/O, and one
// thread uses it at a time. ClientStream is the other end.
class ServerStream {
 public:
  // The time by which the streams of one version of a database must end. It lies infinitely far
  // ahead until the server no longer keeps that version.
  using Expiry = std::atomic<std::chrono::steady_clock::time_point>;

  // Takes over a session, whose messages take their turns as `flow`.
  ServerStream(std::unique_ptr<Session> session, Batcher& batcher, Flow flow, Secrecy secrecy,
               std::shared_ptr<const Expiry> expiry)
      : session_(std::move(session)),
        batcher_(batcher),
        flow_(std::move(flow)),
        secrecy_(secrecy),
        expiry_(std::move(expiry)) {}

  // Returns the time by which the stream must end.
  std::chrono::steady_clock::time_point expiry() const { return *expiry_; }

  // These two return the session's values of the same names.
  size_t window() const { return session_->window(); }
  std::chrono::seconds extra_patience() const { return session_->extra_patience(); }

  // Returns the session's preamble, if it has one. Call it once, before the first frame.
  std::optional<Outgoing> start();

  // Polls for the room that the client's next frame needs in the batcher's queue; see Waker. Once
  // it returns true, pass that frame to `take`. `urgency` is what it has if it is a query.
  // `unread_bytes` is what the network may hold behind the frame.
  //
  // Throws kInput for a frame that is out of order, of a kind that the scheme does not take, or the
  // first to exceed its message's limit. Throws QueueFull if there is no room even to wait.
  bool poll_room(const FrameView& frame, Urgency urgency, uint64_t unread_bytes, const Waker& wake);

  // Takes a frame that has room, and returns a reply if the frame completes a message that has one.
  // Throws what Session::accept throws.
  std::optional<Outgoing> take(const FrameView& frame);

  // These block until a frame has room, and take it.
  std::optional<Outgoing> receive(const FrameView& frame);
  std::optional<Outgoing> receive(const v1::Frame& frame) { return receive(FrameView::of(frame)); }

  // Takes the end of the client's frames. Throws kInput if a message is incomplete.
  void end() const;

 private:
  // The message that is being received.
  struct Incoming {
    MessageId id;
    size_t bytes = 0;
    std::shared_ptr<QueueLimit::Claim> claim;
    std::optional<Reservation> room;
    SharedBytes buffer;  // once it has room
    // Before that, the data of its short frames, and what counts them.
    Secret<uint8_t> start;
    Reservation start_counted;
  };

  void check(const FrameView& frame, const Incoming& incoming) const;

  std::vector<Reservation> setup_room_;
  std::unique_ptr<Session> session_;
  Batcher& batcher_;
  Flow flow_;
  Secrecy secrecy_;
  std::shared_ptr<const Expiry> expiry_;
  std::unique_ptr<Incoming> incoming_;
};

}  // namespace blindfetch
