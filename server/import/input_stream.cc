#include "server/import/input_stream.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

InputStream::InputStream(File file, bool may_be_gzip) : file_(std::move(file)) {
  progress_.emplace("reading", file_.is_regular() ? file_.size() : 0);
  if (!may_be_gzip) return;
  gzFile opened = gzdopen(dup(file_.descriptor()), "rb");
  if (opened == nullptr) fail(ErrorKind::kUnavailable, "cannot read ", file_.name());
  gzip_.reset(opened, gzclose);
}

std::string InputStream::squeezed_start() {
  if (peeked_.empty()) {
    peeked_.resize(4 * kKiB);
    peeked_.resize(read_fresh(peeked_));
  }
  std::string text(text_of(peeked_));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

size_t InputStream::read(ByteSpan into) {
  const size_t held = std::min(into.size(), peeked_.size());
  std::copy_n(peeked_.begin(), held, into.begin());
  peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<ptrdiff_t>(held));
  return held + read_fresh(into.subspan(held));
}

size_t InputStream::read_fresh(ByteSpan into) {
  const size_t size = gzip_ ? unzip(into) : file_.read(into);
  // A percentage counts the file's own bytes, zipped or not.
  const z_off_t offset = gzip_ ? gzoffset(gzip_.get()) : -1;
  const uint64_t consumed = offset >= 0 ? static_cast<uint64_t>(offset) : consumed_ + size;
  if (progress_) progress_->advance(consumed - consumed_);
  consumed_ = consumed;
  if (size < into.size()) progress_.reset();
  return size;
}

size_t InputStream::unzip(ByteSpan into) {
  const size_t size = gzfread(into.data(), 1, into.size(), gzip_.get());
  int status = Z_OK;
  gzerror(gzip_.get(), &status);
  if (status == Z_ERRNO) fail(ErrorKind::kUnavailable, "cannot read it: ", system_message(errno));
  if (status != Z_OK) {
    fail(ErrorKind::kInput, "its gzip data is ", status == Z_BUF_ERROR ? "truncated" : "damaged",
         "; copy it again");
  }
  return size;
}

}  // namespace blindfetch
