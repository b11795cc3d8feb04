// Reads that go round the system's cache of files, for data that is too large to stay in it.
#pragma once

#include <atomic>
#include <mutex>

#include "base/file.h"

namespace blindfetch {

enum class Access : uint8_t { kBuffered, kDirect };

class DirectReader {
 public:
  // `file` outlives this.
  explicit DirectReader(const File& file);

  // As File::read_at. A direct read's offset, size and address are multiples of kPageBytes. Where
  // the file system refuses it, it is buffered.
  void read_at(uint64_t offset, ByteSpan into, Access access) const;
  // False once the file system has refused.
  bool is_direct() const { return usable_; }

 private:
  const File& file_;
  File direct_;
  mutable std::atomic<bool> usable_;
  mutable std::mutex long_read_;
};

}  // namespace blindfetch
