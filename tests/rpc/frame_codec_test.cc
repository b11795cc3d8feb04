#include "rpc/frame_codec.h"

#include <gtest/gtest.h>

namespace blindfetch::testing {
namespace {

v1::Frame frame_with(size_t bytes, uint32_t query, uint64_t offset) {
  v1::Frame frame = FrameSlice({query, v1::KIND_QUERY}, offset, offset + bytes).frame;
  frame.set_data(probe_padding(bytes));
  return frame;
}

std::string request_of(const v1::Frame& frame) {
  v1::FetchRequest request;
  *request.mutable_frame() = frame;
  return request.SerializeAsString();
}

TEST(FrameCodec, ARequestIsViewedInPlaceHoweverItIsCut) {
  const v1::Frame frame = frame_with(300, UINT32_MAX, uint64_t{1} << 60U);
  const std::string request = request_of(frame);
  const ByteView bytes = bytes_of(request);
  for (size_t cut = 0; cut <= bytes.size(); ++cut) {
    const FrameView view = view_frame(std::array{bytes.first(cut), ByteView(), bytes.subspan(cut)})
                               .value_or(FrameView());
    v1::Frame joined = view.header;
    for (const ByteView piece : view.data) *joined.mutable_data() += text_of(piece);
    ASSERT_EQ(request_of(joined), request) << cut;
    EXPECT_EQ(view.bytes, 300);
    EXPECT_EQ(view.data.back().end(), bytes.end());
  }
}

TEST(FrameCodec, AnyOtherRequestIsLeftToProtobuf) {
  const std::string usual = request_of(frame_with(20, 1, 0));
  v1::FetchRequest open;
  open.mutable_open()->set_database("name");
  std::string data_first = usual + "\x08\x05";
  data_first[1] = static_cast<char>(data_first[1] + 2);
  for (const std::string& other :
       {std::string(), open.SerializeAsString(), usual + usual, usual.substr(0, usual.size() - 1),
        data_first, request_of(frame_with(0, 1, 0))}) {
    EXPECT_FALSE(view_frame(std::array{bytes_of(other)}));
  }
}

TEST(FrameCodec, AResponseHasTheBytesThatProtobufWouldWrite) {
  for (const size_t bytes : {size_t{0}, size_t{1}, size_t{127}, size_t{16380}, kFrameBytes}) {
    v1::FetchResponse response;
    const v1::Frame& frame = *response.mutable_frame() = frame_with(bytes, 200, 70000);
    const SharedFrame shared{FrameView::of(frame).header, {}, bytes};
    EXPECT_TRUE(shared.response_prefix() + frame.data() == response.SerializeAsString()) << bytes;
  }
}

}  // namespace
}  // namespace blindfetch::testing
