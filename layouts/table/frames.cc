#include "layouts/table/frames.h"

#include <zstd.h>

#include <algorithm>

#include "layouts/table/cells.h"

namespace blindfetch::table {

FrameWriter::FrameWriter() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

ByteView FrameWriter::frame(ByteView records, bool tries_hard) {
  constexpr size_t kLeastWorthTrying = 64;
  if (records.size() >= kLeastWorthTrying) {
    frame_.resize(ZSTD_compressBound(records.size()));
    const size_t size = ZSTD_compressCCtx(context_.get(), frame_.data(), frame_.size(),
                                          records.data(), records.size(), tries_hard ? 19 : 6);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    frame_.resize(size);
    frame_.resize(std::max<size_t>(size, divide_up(records.size(), kMostFrameExpansion)));
    if (frame_.size() <= records.size()) return frame_;
  }
  frame_.assign(1, 0);
  append(frame_, records);
  return frame_;
}

ByteView FrameReader::expand(ByteView frame) {
  if (frame.empty()) malformed();
  if (frame[0] == 0) return frame.subspan(1);
  // Both calls give a very large number for a frame that they cannot read.
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  const size_t used = ZSTD_findFrameCompressedSize(frame.data(), frame.size());
  if (used > frame.size() || size > std::min(kMostFrameExpansion * frame.size(), kMaxHeldBytes) ||
      load_le<uint32_t>(frame.data()) != ZSTD_MAGICNUMBER) {
    malformed();
  }
  if (!context_) context_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context_) throw std::bad_alloc();
  records_.resize(size);
  if (ZSTD_decompressDCtx(context_.get(), records_.data(), size, frame.data(), used) != size)
    malformed();
  return records_;
}

}  // namespace blindfetch::table
