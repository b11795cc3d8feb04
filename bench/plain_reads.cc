#include "bench/plain_reads.h"

#include "base/direct_reader.h"
#include "base/stopwatch.h"
#include "bench/generated.h"

namespace blindfetch::bench {

// Filled, so that every page is real.
MemoryRead::MemoryRead(Device& device, uint64_t bytes)
    : total_words_(round_up(bytes, 256) / 4), words_(device, std::min(total_words_, kGiB)) {
  const Bytes noise = generated(0, kMiB);
  for (size_t done = 0; done < words_.size(); done += noise.size() / 4) {
    device.upload(words_.data() + done,
                  ByteView(noise).first(std::min(noise.size(), 4 * (words_.size() - done))));
  }
  device.wait();
}

double MemoryRead::seconds(Device& device) const {
  const Stopwatch watch;
  for (uint64_t done = 0; done < total_words_; done += words_.size()) {
    device.read(words_.data(), std::min(words_.size(), total_words_ - done));
  }
  return watch.seconds();
}

double upload_bytes_per_second(Device& device) {
  constexpr size_t kBytes = 256 * kMiB;
  const Allocation from = device.allocate_pinned(kBytes);
  const Buffer<uint8_t> to(device, kBytes);
  const Stopwatch watch;
  device.upload(to.data(), {from.data<const uint8_t>(), kBytes});
  device.wait();
  return kBytes / watch.seconds();
}

DiskRead time_disk_read(const File& file) {
  constexpr size_t kPiece = 8 * kMiB;
  const Allocation memory = allocate_aligned(kPiece);
  const ByteSpan buffer(memory.data<uint8_t>(), kPiece);
  const DirectReader reader(file);
  const uint64_t size = file.size() / kPageBytes * kPageBytes;
  const Stopwatch watch;
  for (uint64_t done = 0; done < size; done += kPiece) {
    reader.read_at(done, buffer.first(std::min(kPiece, size - done)), Access::kDirect);
  }
  return {watch.seconds(), reader.is_direct()};
}

}  // namespace blindfetch::bench
