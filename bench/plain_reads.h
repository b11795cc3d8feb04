// The lower bounds for a scan: the time just to read a database's bytes, from memory or from disk.
#pragma once

#include "base/file.h"
#include "kernels/buffer.h"

namespace blindfetch::bench {

// A block of a device's memory, for timing a plain read.
class MemoryRead {
 public:
  // Allocates and fills the block. Past 4 GiB, which no cache of a processor holds, the same memory
  // is read again.
  MemoryRead(Device& device, uint64_t bytes);
  // Reads that many bytes on the same device, and returns the time that it took.
  double seconds(Device& device) const;

 private:
  uint64_t total_words_;
  Buffer<uint32_t> words_;
};

// Times one long copy from pinned memory to the device, and returns its rate.
double upload_bytes_per_second(Device& device);

// The result of `time_disk_read`.
struct DiskRead {
  double seconds;
  bool direct;  // whether the file system let the read bypass the page cache
};

// Times reading the whole file from front to back, with nothing else done.
DiskRead time_disk_read(const File& file);

}  // namespace blindfetch::bench
