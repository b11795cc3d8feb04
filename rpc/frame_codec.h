// Reading and writing the requests and responses of a Fetch stream without copying a frame's data.
#pragma once

#include <optional>
#include <vector>

#include "base/shared_bytes.h"
#include "rpc/framing.h"

namespace blindfetch {

// A frame whose data is still where the network put it.
struct FrameView {
  // Returns a view of `frame`, which must outlive it.
  static FrameView of(const v1::Frame& frame);

  v1::Frame header;            // every field but the data
  std::vector<ByteView> data;  // in pieces
  size_t bytes = 0;            // of all the pieces
};

// Takes a serialized FetchRequest in pieces, and returns its frame. It knows only the encoding that
// Protobuf's libraries write, in which the data comes last. For any other request it returns
// nothing, and the caller must parse that in the usual way.
std::optional<FrameView> view_frame(std::span<const ByteView> request);

// A frame whose data is still where the device put it.
struct SharedFrame {
  // Returns the bytes that make a serialized FetchResponse when the data follows them.
  std::string response_prefix() const;

  // Returns the frame with a copy of its data.
  v1::Frame joined() const;

  v1::Frame header;               // every field but the data
  std::vector<SharedBytes> data;  // in pieces
  size_t bytes = 0;               // of all the pieces
};

}  // namespace blindfetch
