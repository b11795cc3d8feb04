// Reading a spool in order, as the code that builds a database does.
#pragma once

#include "base/spool.h"

namespace blindfetch {

// Reads a range of a spool from front to back through a buffer.
class SpoolReader {
 public:
  // These read the bytes from `begin` up to `end`, or all that the spool has so far. The spool must
  // outlive the reader.
  SpoolReader(const Spool& spool, uint64_t begin, uint64_t end, size_t buffer_size = 64 * kKiB)
      : spool_(&spool), next_(begin), end_(end), buffer_size_(buffer_size) {}
  explicit SpoolReader(const Spool& spool) : SpoolReader(spool, 0, spool.size()) {}

  // Returns how many bytes of the range have not been taken.
  uint64_t remaining() const { return end_ - next_ + buffer_.size() - used_; }

  // Returns the next `size` bytes, which are valid until the next call. Throws std::out_of_range if
  // fewer remain.
  ByteView take(size_t size);

 private:
  const Spool* spool_;
  uint64_t next_;
  uint64_t end_;
  size_t buffer_size_;
  Bytes buffer_;
  size_t used_ = 0;
};

}  // namespace blindfetch
