// Unzips a gzip stream of any number of members. zlib's own reader would drop, in silence, whatever
// follows the last of them.
#pragma once

#include <functional>
#include <memory>

#include "base/bytes.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace blindfetch {

// A reader that decompresses the bytes of another reader.
class Gunzip {
 public:
  // Fills the start of a span, and returns the number of bytes. It returns zero only at the end.
  using Source = std::function<size_t(ByteSpan)>;

  // Takes the source of the compressed bytes, and reads nothing yet.
  explicit Gunzip(Source source);

  // Fills the start of `into`, and returns the number of bytes, which is zero only at the end. A
  // source that does not start as gzip comes out unchanged. Damaged or truncated data throws a
  // kInput Error once all that precedes it has been returned, and every later call throws too.
  size_t read(ByteSpan into);

  // Returns whether `read` has found that the source is not gzip.
  bool is_plain() const { return is_plain_; }

 private:
  // Reads until `least` unused bytes are buffered or the source ends, and returns the unused bytes.
  ByteView fill(size_t least);
  void use(size_t bytes);

  // Moves to the next gzip member. Returns false at the end of the source.
  bool start_member();

  Source source_;
  std::shared_ptr<z_stream_s> stream_;
  Bytes held_;
  size_t used_ = 0;  // of held_
  uint64_t consumed_ = 0;
  bool is_plain_ = false;
  bool in_member_ = false;
};

}  // namespace blindfetch
