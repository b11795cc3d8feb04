// A Fetch stream's requests and responses in gRPC's own buffers.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include "rpc/frame_codec.h"

namespace blindfetch {

// One request, whose frame's data stays in gRPC's memory for as long as this lives.
class RawRequest {
 public:
  // Takes over the buffer's contents. Throws kInput if they are not a FetchRequest.
  explicit RawRequest(grpc::ByteBuffer& buffer);
  RawRequest(const RawRequest&) = delete;
  RawRequest& operator=(const RawRequest&) = delete;

  // Each of these returns null unless the request is of that kind.
  const v1::Open* open() const { return parsed_.has_open() ? &parsed_.open() : nullptr; }
  const FrameView* frame() const { return frame_ ? &*frame_ : nullptr; }

  // Returns its size on the wire.
  uint64_t wire_bytes() const { return wire_bytes_; }

 private:
  uint64_t wire_bytes_;
  // The buffer outlasts the slices. Where gRPC 1.51 is short of memory, it crashes if a Slice is
  // the last to let go of what was read.
  grpc::ByteBuffer buffer_;
  std::vector<grpc::Slice> slices_;
  v1::FetchRequest parsed_;  // unless `view_frame` could read it
  std::optional<FrameView> frame_;
};

// Returns a FetchResponse that shares the frame's data until gRPC has sent it.
grpc::ByteBuffer raw_response(const SharedFrame& frame);

}  // namespace blindfetch
