// The yardsticks: how long it takes just to read a database's bytes, from memory or from disk.
#pragma once

#include "base/file.h"
#include "kernels/buffer.h"

namespace blindfetch::bench {

class MemoryRead {
 public:
  // Past 4 GiB, which no cache of a processor holds, the same memory is read again.
  MemoryRead(Device& device, uint64_t bytes);
  double seconds(Device& device) const;

 private:
  uint64_t total_words_;
  Buffer<uint32_t> words_;
};

struct DiskRead {
  double seconds;
  bool direct;  // false where the file system would not
};

// The whole file from front to back, with nothing else done.
DiskRead time_disk_read(const File& file);

}  // namespace blindfetch::bench
