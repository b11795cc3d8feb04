// Reads that go round the system's cache of files, for data that is too large to stay in it.
#pragma once

#include <atomic>
#include <mutex>

#include "base/file.h"

namespace blindfetch {

// Whether a read goes through the system's cache of files, or round it (O_DIRECT).
enum class Access : uint8_t { kBuffered, kDirect };

// Reads a file with either kind of access. Several threads may read at once.
class DirectReader {
 public:
  // Opens `file` a second time, for direct reads. `file` must outlive the reader.
  explicit DirectReader(const File& file);

  // Fills `into` with the bytes from `offset`, and throws as File::read_at does. A direct read's
  // offset, size and address must be multiples of kPageBytes. If the file system refuses a direct
  // read, that read and all later ones are buffered.
  void read_at(uint64_t offset, ByteSpan into, Access access) const;

  // Returns true until the file system has refused direct access.
  bool is_direct() const { return usable_; }

 private:
  const File& file_;
  File direct_;
  mutable std::atomic<bool> usable_;
  mutable std::mutex long_read_;
};

}  // namespace blindfetch
