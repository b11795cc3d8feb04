// Bytes that are appended now and read later, in memory while few and in a temporary file beyond.
#pragma once

#include <filesystem>
#include <optional>

#include "base/byte_source.h"
#include "base/file.h"
#include "base/sizes.h"

namespace blindfetch {

class Spool {
 public:
  explicit Spool(size_t memory = 8 * kMiB, std::filesystem::path folder = {})
      : memory_(memory), folder_(std::move(folder)) {}

  uint64_t size() const { return spilled_ + tail_.size(); }
  void append(ByteView bytes);
  void read_at(uint64_t offset, ByteSpan into) const;
  ByteSource source() const {
    return {size(), [this](uint64_t offset, ByteSpan into) { read_at(offset, into); }};
  }

 private:
  size_t memory_;
  std::filesystem::path folder_;
  std::optional<File> file_;
  uint64_t spilled_ = 0;
  Bytes tail_;
};

// Reads a range of a spool from front to back through a buffer.
class SpoolReader {
 public:
  SpoolReader(const Spool& spool, uint64_t begin, uint64_t end, size_t buffer_size = 64 * kKiB)
      : spool_(&spool), next_(begin), end_(end), buffer_size_(buffer_size) {}
  explicit SpoolReader(const Spool& spool) : SpoolReader(spool, 0, spool.size()) {}

  uint64_t remaining() const { return end_ - next_ + buffer_.size() - used_; }
  // The next `size` bytes, valid until the next call.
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
