// The server's end of one stream: frames in, through a scheme's session, and frames out.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// One message on its way out.
class Outgoing {
 public:
  Outgoing(MessageId id, std::unique_ptr<Reply> reply) : id_(id), reply_(std::move(reply)) {}

  // Called until it returns a last frame. It may wait for a pass.
  v1::Frame next_frame();
  // Safe while another thread is in `next_frame`.
  void cancel() { reply_->cancel(); }

 private:
  MessageId id_;
  std::unique_ptr<Reply> reply_;
  uint64_t offset_ = 0;
  Bytes part_;
  size_t used_ = 0;
};

class ServerStream {
 public:
  // When the streams of one version must have ended. It is never, until the version is replaced.
  using Expiry = std::atomic<std::chrono::steady_clock::time_point>;

  // What it holds of its client's counts against the batcher's queue.
  ServerStream(std::unique_ptr<Session> session, Batcher& batcher,
               std::shared_ptr<const Expiry> expiry)
      : session_(std::move(session)), batcher_(batcher), expiry_(std::move(expiry)) {
    session_->watch_expiry(
        [held = expiry_] { return std::chrono::steady_clock::now() >= held->load(); });
  }

  bool expired() const { return std::chrono::steady_clock::now() >= expiry_->load(); }
  size_t window() const { return session_->window(); }
  std::chrono::seconds extra_patience() const { return session_->extra_patience(); }
  std::optional<Outgoing> start();

  // Returns a reply when the frame completes a message that has one. Refuses an oversized message
  // at the frame that passes the limit.
  std::optional<Outgoing> receive(const v1::Frame& frame);

  // The client has sent its last frame.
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
