#include "rpc/frame_codec.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

namespace blindfetch {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

// The tag of a field that has a length.
constexpr uint32_t length_tag(int field) { return (static_cast<uint32_t>(field) << 3U) | 2U; }

constexpr uint32_t kDataTag = length_tag(v1::Frame::kDataFieldNumber);

std::string tag_and_length(uint32_t tag, uint64_t length) {
  std::array<uint8_t, 16> bytes{};
  uint8_t* end = CodedOutputStream::WriteVarint64ToArray(
      length, CodedOutputStream::WriteTagToArray(tag, bytes.data()));
  return {bytes.data(), end};
}

}  // namespace

FrameView FrameView::of(const v1::Frame& frame) {
  FrameView view{{}, {bytes_of(frame.data())}, frame.data().size()};
  view.header.set_query(frame.query());
  view.header.set_kind(frame.kind());
  view.header.set_offset(frame.offset());
  view.header.set_last(frame.last());
  return view;
}

std::optional<FrameView> view_frame(std::span<const ByteView> request) {
  std::array<uint8_t, 64> start{};  // room for all the fields before the data
  size_t total = 0;
  for (const ByteView piece : request) {
    if (total < start.size()) {
      std::copy_n(piece.begin(), std::min(piece.size(), start.size() - total), &start[total]);
    }
    total += piece.size();
  }
  CodedInputStream input(start.data(), static_cast<int>(std::min(total, start.size())));
  const auto position = [&] { return static_cast<size_t>(input.CurrentPosition()); };
  uint64_t number = 0;
  const auto runs_to_the_end = [&] {
    return input.ReadVarint64(&number) && number == total - position();
  };
  if (input.ReadTag() != length_tag(v1::FetchRequest::kFrameFieldNumber) || !runs_to_the_end()) {
    return std::nullopt;
  }
  const size_t header_start = position();
  size_t header_end = header_start;
  for (uint32_t tag = input.ReadTag(); tag != kDataTag; tag = input.ReadTag()) {
    if (tag == 0 || tag % 8 != 0 || !input.ReadVarint64(&number)) return std::nullopt;
    header_end = position();
  }
  FrameView frame;
  if (!runs_to_the_end() ||
      !frame.header.ParseFromArray(start.data() + header_start,
                                   static_cast<int>(header_end - header_start))) {
    return std::nullopt;
  }
  frame.bytes = number;
  size_t skipped = position();
  for (const ByteView piece : request) {
    if (skipped < piece.size()) frame.data.push_back(piece.subspan(skipped));
    skipped -= std::min(skipped, piece.size());
  }
  return frame;
}

std::string SharedFrame::response_prefix() const {
  const std::string fields =
      header.SerializeAsString() + (bytes > 0 ? tag_and_length(kDataTag, bytes) : "");
  return tag_and_length(length_tag(v1::FetchResponse::kFrameFieldNumber), fields.size() + bytes) +
         fields;
}

v1::Frame SharedFrame::joined() const {
  v1::Frame frame = header;
  frame.mutable_data()->reserve(bytes);
  for (const SharedBytes& piece : data) *frame.mutable_data() += text_of(piece);
  return frame;
}

}  // namespace blindfetch
