// The server's end of one stream: frames in, through a scheme's session, and frames out.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// One message from the server, which it cuts into frames.
class Outgoing {
 public:
  Outgoing(MessageId id, std::unique_ptr<Reply> reply) : id_(id), reply_(std::move(reply)) {}

  // Returns the next frame, and may block until a scan has computed it. Call it until a frame is
  // marked as the last. Throws what Reply::next_part throws.
  v1::Frame next_frame();

  // Withdraws the message's queued work. It is safe while another thread is in `next_frame`.
  void cancel() { reply_->cancel(); }

 private:
  MessageId id_;
  std::unique_ptr<Reply> reply_;
  uint64_t offset_ = 0;
  Bytes part_;
  size_t used_ = 0;
};

// Joins a client's frames into messages, holds them to the session's limits, and hands them to the
// session. It does no I/O. ClientStream is the other end.
class ServerStream {
 public:
  // The time by which the streams of one version of a database must end. It lies infinitely far
  // ahead until that version is replaced.
  using Expiry = std::atomic<std::chrono::steady_clock::time_point>;

  // Takes over a session. The keys and the partial messages that the stream holds count against the
  // limit of the batcher's queue.
  ServerStream(std::unique_ptr<Session> session, Batcher& batcher,
               std::shared_ptr<const Expiry> expiry)
      : session_(std::move(session)), batcher_(batcher), expiry_(std::move(expiry)) {
    session_->watch_expiry(
        [held = expiry_] { return std::chrono::steady_clock::now() >= held->load(); });
  }

  // Returns whether the expiry has come.
  bool expired() const { return std::chrono::steady_clock::now() >= expiry_->load(); }

  // These two return the session's values of the same names.
  size_t window() const { return session_->window(); }
  std::chrono::seconds extra_patience() const { return session_->extra_patience(); }

  // Returns the session's preamble, if it has one. Call it once, before the first `receive`.
  std::optional<Outgoing> start();

  // Takes the client's next frame, and returns a reply if the frame completes a message that has
  // one. Throws kInput for a frame that is out of order, of a kind that the scheme does not take,
  // or the first to exceed its message's limit. Also throws QueueFull, and whatever Session::accept
  // throws.
  std::optional<Outgoing> receive(const v1::Frame& frame);

  // Takes the end of the client's frames. Throws kInput if a message is incomplete.
  void end() const;

 private:
  std::unique_ptr<Session> session_;
  Batcher& batcher_;
  std::shared_ptr<const Expiry> expiry_;
  std::optional<MessageId> current_;
  Bytes message_;
  std::shared_ptr<Request> message_charge_;
  std::shared_ptr<Request> keys_charge_;
};

}  // namespace blindfetch
