#include "server/raw_messages.h"

#include "base/error.h"

namespace blindfetch {

RawRequest::RawRequest(grpc::ByteBuffer& buffer) : wire_bytes_(kGrpcPrefix + buffer.Length()) {
  buffer_.Swap(&buffer);
  const bool is_readable = buffer_.Dump(&slices_).ok();
  std::vector<ByteView> pieces;
  pieces.reserve(slices_.size());
  for (const grpc::Slice& slice : slices_) pieces.emplace_back(slice.begin(), slice.size());
  frame_ = view_frame(pieces);
  if (frame_) return;
  std::string whole;
  for (const ByteView piece : pieces) whole += text_of(piece);
  slices_.clear();
  buffer_.Clear();
  v1::FetchRequest request;
  if (!is_readable || !request.ParseFromString(whole)) {
    fail(ErrorKind::kInput, "malformed query: a request is not a FetchRequest");
  }
  request.DiscardUnknownFields();
  parsed_.CopyFrom(request);  // a copy has none of their memory
  if (parsed_.has_frame()) frame_ = FrameView::of(parsed_.frame());
}

grpc::ByteBuffer raw_response(const SharedFrame& frame) {
  std::vector<grpc::Slice> slices;
  slices.reserve(1 + frame.data.size());
  slices.emplace_back(frame.response_prefix());
  for (const SharedBytes& piece : frame.data) {
    slices.emplace_back(
        piece.data(), piece.size(), [](void* held) { delete static_cast<SharedBytes*>(held); },
        new SharedBytes(piece));
  }
  return {slices.data(), slices.size()};
}

}  // namespace blindfetch
