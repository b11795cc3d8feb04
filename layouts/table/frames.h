// In a compressed table, each key's records are one cell, their frame. It is a zero byte and the
// records, or else a zstd frame of them and then any zeros.
#pragma once

#include <memory>

#include "base/bytes.h"

struct ZSTD_CCtx_s;  // NOLINT(readability-identifier-naming): zstd's name
struct ZSTD_DCtx_s;  // NOLINT(readability-identifier-naming)

namespace blindfetch::table {

inline constexpr std::string_view kZstd = "zstd";

// No frame expands to more than this many times its size, so a client's work is bounded by what it
// downloads. A frame that would is padded.
inline constexpr uint64_t kMostFrameExpansion = 100;

class FrameWriter {
 public:
  FrameWriter();

  // Returns the shorter form of frame, which is valid until the next call. `tries_hard` takes some
  // ten times as long.
  ByteView frame(ByteView records, bool tries_hard);

 private:
  std::shared_ptr<ZSTD_CCtx_s> context_;
  Bytes frame_;
};

class FrameReader {
 public:
  // Returns a frame's records, which are valid until the next call, and while the frame is. Throws
  // kVerification if it is malformed or past the limits.
  ByteView expand(ByteView frame);

 private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
  Bytes records_;
};

}  // namespace blindfetch::table
