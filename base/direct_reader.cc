#include "base/direct_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

// Opening through /proc/self/fd reaches the same file even if it has no name or has been replaced.
DirectReader::DirectReader(const File& file)
    : file_(file),
      direct_(open(concat("/proc/self/fd/", file.descriptor()).c_str(),
                   O_RDONLY | O_DIRECT | O_NONBLOCK | O_CLOEXEC),
              file.name()),
      usable_(direct_.descriptor() >= 0) {}

void DirectReader::read_at(uint64_t offset, ByteSpan into, Access access) const {
  size_t done = 0;
  if (access == Access::kDirect && usable_) {
    // One long read fills a disk's queue. Several would end together, and then leave it idle.
    std::unique_lock turn(long_read_, std::defer_lock);
    if (into.size() >= kMiB) turn.lock();
    const ssize_t got =
        pread(direct_.descriptor(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINVAL) usable_ = false;
    if (got > 0) done = static_cast<size_t>(got);
  }
  // The buffered read takes whatever is left, and so repeats and reports any other failure.
  file_.read_at(offset + done, into.subspan(done));
}

}  // namespace blindfetch
