// How messages of any length travel as frames, and what that costs on the wire.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "blindfetch/v1/pir.pb.h"

namespace blindfetch {

// The most data in one frame. It leaves room for the frame's other fields within 1 MiB.
inline constexpr size_t kFrameBytes = kMiB - 64;

// What gRPC puts before each request and response.
inline constexpr uint64_t kGrpcPrefix = 5;

// Identifies a message within a stream, by the number of its query and by its kind.
struct MessageId {
  uint32_t query;
  v1::Kind kind;

  bool operator==(const MessageId&) const = default;
};

// Returns the identity of the message that a frame is part of.
inline MessageId id_of(const v1::Frame& frame) { return {frame.query(), frame.kind()}; }

// One frame of a message, without its data. Senders fill every frame but a message's last, so that
// the sizes on the wire depend on the message's length alone.
struct FrameSlice {
  // Describes the frame that starts at `offset` in a message of `message_bytes`.
  FrameSlice(MessageId id, uint64_t offset, uint64_t message_bytes);

  v1::Frame frame;
  size_t bytes;  // how much of the message belongs in the frame
};

// Returns whether a frame with `data_bytes` of data is well formed, and is the part of message `id`
// that starts at `offset`.
bool continues(const v1::Frame& frame, size_t data_bytes, MessageId id, uint64_t offset);

// Decides when a peer has sent enough for its time limit to start afresh: the end of a message, or
// half a frame's worth. So a trickle holds a stream open no longer than silence does.
class ProgressTracker {
 public:
  // Counts bytes that have arrived, and returns whether the time limit starts afresh.
  bool add(size_t bytes, bool ends_message) {
    bytes_ += bytes;
    const bool made = ends_message || bytes_ >= kFrameBytes / 2;
    if (made) bytes_ = 0;
    return made;
  }

 private:
  size_t bytes_ = 0;
};

// The bytes on a Fetch stream: each request or response, serialized, and gRPC's 5-byte prefix.
struct Traffic {
  uint64_t up = 0;    // from the client
  uint64_t down = 0;  // from the server

  uint64_t total() const { return up + down; }
  bool operator==(const Traffic&) const = default;
  Traffic& operator+=(const Traffic& other) {
    up += other.up;
    down += other.down;
    return *this;
  }
};

// Returns `size` pseudorandom bytes for measuring a link, which nothing on the way can compress.
std::string probe_padding(size_t size);

// Returns the size on the wire of one request or response whose only field is `content`.
uint64_t wire_bytes(const google::protobuf::Message& content);

// Returns the size on the wire of all the frames of a message of `message_bytes`.
uint64_t wire_bytes(MessageId id, uint64_t message_bytes);

}  // namespace blindfetch
