// A Fetch stream's requests and responses in gRPC's own buffers.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include "server/fetch_handler.h"

namespace blindfetch {

// One request, whose frame's data stays in gRPC's memory for as long as this lives.
class RawRequest {
 public:
  // Takes over the buffer's contents. Throws kInput if they are not a FetchRequest.
  explicit RawRequest(grpc::ByteBuffer& buffer);
  RawRequest(const RawRequest&) = delete;
  RawRequest& operator=(const RawRequest&) = delete;

  const FetchRequestView& view() const { return *view_; }

 private:
  // The buffer outlasts the slices. Where gRPC 1.51 is short of memory, it crashes if a Slice is
  // the last to let go of what was read.
  grpc::ByteBuffer buffer_;
  std::vector<grpc::Slice> slices_;
  std::unique_ptr<FetchRequestView> view_;
};

// Returns a FetchResponse that shares the frame's data until gRPC has sent it.
grpc::ByteBuffer raw_response(const SharedFrame& frame);

}  // namespace blindfetch
