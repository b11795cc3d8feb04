// The server's end of one stream: frames in, through a scheme's session, and frames out.
#pragma once

#include <optional>

#include "schemes/scheme_server.h"

namespace blindfetch {

// One message on its way out.
class Outgoing {
 public:
  Outgoing(MessageId id, std::unique_ptr<Reply> reply) : id_(id), reply_(std::move(reply)) {}

  // Called until it returns a last frame. It may wait for a pass.
  v1::Frame next_frame();

 private:
  MessageId id_;
  std::unique_ptr<Reply> reply_;
  uint64_t offset_ = 0;
  Bytes part_;
  size_t used_ = 0;
};

class Exchange {
 public:
  explicit Exchange(std::unique_ptr<Session> session) : session_(std::move(session)) {}

  size_t window() const { return session_->window(); }
  std::optional<Outgoing> start();

  // Returns a reply when the frame completes a message that has one. Refuses an oversized message
  // at the frame that passes the limit.
  std::optional<Outgoing> receive(const v1::Frame& frame);

  // The client has sent its last frame.
  void end() const;

 private:
  std::unique_ptr<Session> session_;
  std::optional<MessageId> current_;
  Bytes message_;
};

}  // namespace blindfetch
