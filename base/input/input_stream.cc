#include "base/input/input_stream.h"

#include <poll.h>
#include <sys/ioctl.h>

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

InputStream::InputStream(File file, const InputOptions& options)
    : file_(std::move(file)), options_(options) {
  progress_.emplace("reading", file_.is_regular() ? file_.size() : 0);
  if (options.may_be_gzip) gzip_.emplace([this](ByteSpan into) { return read_file(into); });
}

void InputStream::take_as_text(const std::optional<std::string>& encoding, std::ostream* notices) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, const char*>, 5> kMarks{
      {{kByteOrderMark, "UTF-8"},
       {"\xFF\xFE\0\0"sv, "UTF-32LE"},
       {"\0\0\xFE\xFF"sv, "UTF-32BE"},
       {"\xFF\xFE", "UTF-16LE"},
       {"\xFE\xFF", "UTF-16BE"}}};
  notices_ = notices;
  encoding_ = encoding.value_or(encoding_);
  for (const auto& [mark, named] : kMarks) {
    if (!start().starts_with(mark)) continue;
    encoding_ = named;
    ready_.erase(0, mark.size());
    break;
  }
  if (encoding_ == "UTF-8") return;
  transcoder_.emplace(encoding_);
  ready_ = transcoder_->convert(ready_, false);
}

void InputStream::note(std::string_view remark) const {
  if (notices_ != nullptr) *notices_ << printable(concat(name(), ": ", remark)) << '\n';
}

std::string_view InputStream::start() {
  if (unzipped_bytes_ > 0) return ready_;
  std::array<uint8_t, 4 * kKiB> piece;
  try {
    for (size_t size = 1; size > 0 && ready_.size() < piece.size();) {
      size = read_unzipped(ByteSpan(piece).subspan(ready_.size()));
      ready_ += text_of(ByteView(piece).subspan(ready_.size(), size));
    }
  } catch (const Error& error) {
    // `read` throws this error again, once it has returned the bytes that precede it.
    if (error.kind() != ErrorKind::kInput) throw;
  }
  return ready_;
}

std::string InputStream::squeezed_start() {
  std::string text(start());
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

size_t InputStream::read(ByteSpan into) {
  while (transcoder_ && ready_.empty()) {
    Transcoder& transcoder = *transcoder_;
    const size_t size = read_unzipped(into);
    ready_ = transcoder.convert(text_of(into.first(size)), size == 0);
    if (size == 0) transcoder_.reset();
  }
  if (ready_.empty()) return read_unzipped(into);
  const ByteSpan held = writable_bytes_of(ready_).first(std::min(into.size(), ready_.size()));
  std::ranges::copy(held, into.begin());
  wipe(held.data(), held.size());  // it may be a password
  ready_.erase(0, held.size());
  return held.size();
}

size_t InputStream::read_unzipped(ByteSpan into) {
  constexpr uint64_t kMostExpansion = 100;
  const size_t size = gzip_ ? gzip_->read(into) : read_file(into);
  unzipped_bytes_ += size;
  if (unzipped_bytes_ > options_.most_bytes) {
    fail(ErrorKind::kInput, "it is over the limit of ", format_size(options_.most_bytes));
  }
  if (options_.limits_expansion &&
      unzipped_bytes_ > std::max(16 * kMiB, kMostExpansion * file_bytes_)) {
    fail(ErrorKind::kInput, "it unzips to over ", kMostExpansion,
         " times its size, which is the limit; if that is meant, unzip it first");
  }
  return size;
}

size_t InputStream::read_file(ByteSpan into) {
  if (options_.stop != nullptr && last_file_byte_ == UINT64_MAX) {
    pollfd readable{file_.descriptor(), POLLIN, 0};
    while (!*options_.stop && poll(&readable, 1, 200) <= 0) {
    }
    if (int waiting = 0; *options_.stop) {
      if (!file_.is_regular()) ioctl(file_.descriptor(), FIONREAD, &waiting);
      last_file_byte_ = file_bytes_ + static_cast<uint64_t>(waiting);
    }
  }
  const size_t size =
      file_.read_some(into.first(std::min<uint64_t>(into.size(), last_file_byte_ - file_bytes_)));
  file_bytes_ += size;
  if (progress_) progress_->advance(size);
  if (size == 0) {
    progress_.reset();
    last_file_byte_ = file_bytes_;  // a terminal would wait for more
  }
  return size;
}

std::string read_text(const std::filesystem::path& path, uint64_t most_bytes) {
  InputStream input(File::open(path), {.most_bytes = most_bytes});
  input.take_as_text();
  return naming_input(input.name(), [&] {
    std::string text;
    Bytes piece(64 * kKiB);
    while (const size_t size = input.read(piece)) text += text_of(piece).substr(0, size);
    return text;
  });
}

}  // namespace blindfetch
