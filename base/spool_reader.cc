#include "base/spool_reader.h"

#include <algorithm>
#include <stdexcept>

namespace blindfetch {

ByteView SpoolReader::take(size_t size) {
  if (size > remaining()) throw std::out_of_range("read past the end of a spool");
  const size_t held = buffer_.size() - used_;
  if (held < size) {
    const size_t more = std::min<uint64_t>(std::max(size, buffer_size_) - held, end_ - next_);
    buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<ptrdiff_t>(used_));
    buffer_.resize(held + more);
    spool_->read_at(next_, ByteSpan(buffer_).subspan(held));
    next_ += more;
    used_ = 0;
  }
  used_ += size;
  return ByteView(buffer_).subspan(used_ - size, size);
}

}  // namespace blindfetch
