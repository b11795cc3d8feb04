// How messages of any length travel as frames, and what that costs on the wire.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "blindfetch/v1/pir.pb.h"

namespace blindfetch {

// Leaves room for a frame's other fields within 1 MiB.
inline constexpr size_t kFrameBytes = kMiB - 64;

struct MessageId {
  uint32_t query;
  v1::Kind kind;

  bool operator==(const MessageId&) const = default;
};

inline MessageId id_of(const v1::Frame& frame) { return {frame.query(), frame.kind()}; }

// A frame without its data. Senders fill every frame but a message's last, so that the sizes on
// the wire depend on the message's length alone.
struct FrameSlice {
  FrameSlice(MessageId id, uint64_t offset, uint64_t message_bytes);

  v1::Frame frame;
  size_t bytes;
};

// Whether a frame is well formed and is the one expected next.
bool continues(const v1::Frame& frame, MessageId id, uint64_t offset);

// Says when a peer has sent enough to be waited for afresh: the end of a message, or half a frame's
// worth. So a trickle holds a stream open no longer than silence does.
class ProgressTracker {
 public:
  bool add(size_t bytes, bool ends_message) {
    bytes_ += bytes;
    const bool made = ends_message || bytes_ >= kFrameBytes / 2;
    if (made) bytes_ = 0;
    return made;
  }

 private:
  size_t bytes_ = 0;
};

// Bytes on a Fetch stream: each request or response, serialized, and gRPC's 5-byte prefix.
struct Traffic {
  uint64_t up = 0;
  uint64_t down = 0;

  uint64_t total() const { return up + down; }
  bool operator==(const Traffic&) const = default;
  Traffic& operator+=(const Traffic& other) {
    up += other.up;
    down += other.down;
    return *this;
  }
};

// Bytes that nothing on the way can compress.
std::string probe_padding(size_t size);

// Of one request or response that wraps `content`.
uint64_t wire_bytes(const google::protobuf::Message& content);
// Of all the frames of a message.
uint64_t wire_bytes(MessageId id, uint64_t message_bytes);

}  // namespace blindfetch
