#include "base/spool.h"

#include <fcntl.h>

#include <algorithm>
#include <stdexcept>

namespace blindfetch {

ByteStoreFactory Spool::factory(const std::filesystem::path& folder) {
  return [folder] { return std::make_unique<Spool>(kDefaultMemory, folder); };
}

void Spool::append(ByteView bytes) {
  if (tail_.size() + bytes.size() <= memory_) {
    blindfetch::append(tail_, bytes);
    return;
  }
  if (!file_) file_ = File::temporary(folder_);
  file_->write(tail_);
  file_->write(bytes);
  spilled_ += tail_.size() + bytes.size();
  tail_.clear();
}

void Spool::read_at(uint64_t offset, ByteSpan into) const {
  if (offset > size() || into.size() > size() - offset) {
    throw std::out_of_range("read past the end of a spool");
  }
  if (file_ && offset < spilled_) {
    const size_t on_disk = std::min<uint64_t>(into.size(), spilled_ - offset);
    file_->read_at(offset, into.first(on_disk));
    into = into.subspan(on_disk);
    offset = spilled_;
  }
  std::ranges::copy(ByteView(tail_).subspan(offset - spilled_, into.size()), into.begin());
}

void Spool::discard(uint64_t offset, uint64_t size) {
  if (!file_) return;
  std::ignore = fallocate(file_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                          static_cast<off_t>(offset), static_cast<off_t>(size));
}

}  // namespace blindfetch
