#include "server/import/input_stream.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {

bool named_gzip(const std::filesystem::path& path) {
  return ascii_lower(path.extension().string()) == ".gz";
}

std::filesystem::path unzipped_name(const std::filesystem::path& path) {
  return named_gzip(path) ? path.stem() : path.filename();
}

InputStream::InputStream(File file, bool may_be_gzip) : file_(std::move(file)) {
  progress_.emplace("reading", file_.is_regular() ? file_.size() : 0);
  if (may_be_gzip) gzip_.emplace();
}

void InputStream::take_as_text(const std::optional<std::string>& encoding, std::ostream& notices) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, const char*>, 5> kMarks{
      {{kByteOrderMark, "UTF-8"},
       {"\xFF\xFE\0\0"sv, "UTF-32LE"},
       {"\0\0\xFE\xFF"sv, "UTF-32BE"},
       {"\xFF\xFE", "UTF-16LE"},
       {"\xFE\xFF", "UTF-16BE"}}};
  notices_ = &notices;
  encoding_ = encoding.value_or("");
  for (const auto& [mark, named] : kMarks) {
    if (!encoding && encoding_.empty() && start().starts_with(mark)) encoding_ = named;
  }
  if (!encoding && (encoding_.empty() || encoding_ == "UTF-8")) return;
  transcoder_.emplace(encoding_);
  ready_ = transcoder_->convert(start(), false);
}

void InputStream::note(std::string_view remark) const {
  if (notices_ != nullptr) *notices_ << printable(concat(name(), ": ", remark)) << '\n';
}

std::string_view InputStream::start() {
  if (consumed_ == 0 && ready_.empty()) {
    ready_.resize(4 * kKiB);
    ready_.resize(naming_input(name(), [&] { return read_fresh(writable_bytes_of(ready_)); }));
  }
  return ready_;
}

std::string InputStream::squeezed_start() {
  std::string text(without_mark(start()));
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

size_t InputStream::read(ByteSpan into) {
  while (transcoder_ && ready_.size() < into.size()) {
    Transcoder& transcoder = *transcoder_;
    const size_t size = read_fresh(into);
    ready_ += transcoder.convert(text_of(into.first(size)), size < into.size());
    if (size < into.size()) transcoder_.reset();
  }
  const size_t held = std::min(into.size(), ready_.size());
  std::copy_n(ready_.begin(), held, into.begin());
  ready_.erase(0, held);
  return held == into.size() ? held : held + read_fresh(into.subspan(held));
}

size_t InputStream::read_fresh(ByteSpan into) {
  const size_t size = gzip_ ? gzip_->read(file_, into) : file_.read(into);
  // A percentage counts the file's own bytes, zipped or not.
  const uint64_t consumed = gzip_ ? gzip_->consumed() : consumed_ + size;
  if (progress_) progress_->advance(consumed - consumed_);
  consumed_ = consumed;
  if (size < into.size()) progress_.reset();
  return size;
}

}  // namespace blindfetch
