#include "server/import/gunzip.h"

#include <zlib.h>

#include <algorithm>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {
namespace {

constexpr std::string_view kMagic = "\x1F\x8B";
constexpr int kGzipOnly = 16;  // added to the window's bits

}  // namespace

Gunzip::Gunzip()
    : stream_(new z_stream{}, [](z_stream* stream) {
        inflateEnd(stream);
        delete stream;
      }) {
  if (inflateInit2(stream_.get(), MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
}

ByteView Gunzip::fill(File& file, size_t least) {
  if (const size_t kept = held_.size() - used_; kept < least) {
    held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(used_));
    used_ = 0;
    held_.resize(16 * kKiB);
    held_.resize(kept + file.read(ByteSpan(held_).subspan(kept)));
  }
  return ByteView(held_).subspan(used_);
}

void Gunzip::use(size_t bytes) {
  used_ += bytes;
  consumed_ += bytes;
}

// Zeros may follow a member, as padding to a whole block.
bool Gunzip::start_member(File& file) {
  for (ByteView next; !(next = fill(file, kMagic.size())).empty(); use(1)) {
    if (text_of(next).starts_with(kMagic)) return inflateReset(stream_.get()) == Z_OK;
    if (next[0] != 0) {
      fail(ErrorKind::kInput, "its gzip data ends at offset ", consumed_,
           ", and what follows is not gzip; copy it again, or unzip each part before joining them");
    }
  }
  return false;
}

size_t Gunzip::read(File& file, ByteSpan into) {
  if (consumed_ == 0) is_plain_ = !text_of(fill(file, kMagic.size())).starts_with(kMagic);
  if (is_plain_) {
    const size_t held = std::min(into.size(), held_.size() - used_);
    std::ranges::copy(ByteView(held_).subspan(used_, held), into.begin());
    use(held);
    const size_t fresh = file.read(into.subspan(held));
    consumed_ += fresh;
    return held + fresh;
  }
  size_t done = 0;
  while (done < into.size()) {
    if (!in_member_ && !start_member(file)) break;
    const size_t given = fill(file, 1).size();
    stream_->next_in = held_.data() + used_;
    stream_->avail_in = static_cast<uInt>(given);
    stream_->next_out = into.data() + done;
    stream_->avail_out = static_cast<uInt>(std::min<size_t>(into.size() - done, kGiB));
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      fail(ErrorKind::kInput, "its gzip data is ", status == Z_BUF_ERROR ? "truncated" : "damaged",
           "; copy it again");
    }
    use(given - stream_->avail_in);
    done = static_cast<size_t>(stream_->next_out - into.data());
    in_member_ = status == Z_OK;
  }
  return done;
}

}  // namespace blindfetch
