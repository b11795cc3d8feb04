#include "server/raw_messages.h"

#include "base/error.h"

namespace blindfetch {

RawRequest::RawRequest(grpc::ByteBuffer& buffer) {
  buffer_.Swap(&buffer);
  if (!buffer_.Dump(&slices_).ok())
    fail(ErrorKind::kInput, "malformed query: a request is not a FetchRequest");
  std::vector<ByteView> pieces;
  pieces.reserve(slices_.size());
  for (const grpc::Slice& slice : slices_) pieces.emplace_back(slice.begin(), slice.size());
  view_ = std::make_unique<FetchRequestView>(pieces);
  if (view_->refers_to_pieces()) return;
  slices_.clear();
  buffer_.Clear();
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
