// Unzips a gzip stream of any number of members. zlib's own reader would drop, in silence, whatever
// follows the last of them.
#pragma once

#include <memory>

#include "base/file.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace blindfetch {

class Gunzip {
 public:
  Gunzip();

  // As File::read, always of the same file. One that does not start as gzip comes out unchanged.
  size_t read(File& file, ByteSpan into);
  // Of the file's own bytes.
  uint64_t consumed() const { return consumed_; }

 private:
  // Reads on if fewer than `least` bytes are in hand, and returns those that are.
  ByteView fill(File& file, size_t least);
  void use(size_t bytes);
  // False at the end of the file.
  bool start_member(File& file);

  std::shared_ptr<z_stream_s> stream_;
  Bytes held_;
  size_t used_ = 0;  // of held_
  uint64_t consumed_ = 0;
  bool is_plain_ = false;
  bool in_member_ = false;
};

}  // namespace blindfetch
