#include "base/input/input_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <utility>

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
    : file_(std::move(file)), options_(options), inner_name_(unzipped_name(file_.name())) {
  progress_.emplace("reading", file_.is_regular() ? file_.size() : 0);
  if (options.may_be_gzip) gzip_.emplace([this](ByteSpan into) { return read_file(into); });
  unzipped_ =
      limited([this](ByteSpan into) { return gzip_ ? gzip_->read(into) : read_file(into); });
}

void InputStream::unpack(const std::function<Source(Source)>& open) {
  unzipped_ = limited(
      open([held = std::exchange(ready_, {}), rest = std::move(unzipped_)](ByteSpan into) mutable {
        if (held.empty()) return rest(into);
        const size_t size = std::min(into.size(), held.size());
        std::ranges::copy(bytes_of(held).first(size), into.begin());
        held.erase(0, size);
        return size;
      }));
  has_started_ = false;
  is_unpacked_ = true;
}

std::optional<File> InputStream::take_plain_file() {
  start();
  // Standard input may have been left in the middle of a file.
  if (is_unpacked_ || (gzip_ && !gzip_->is_plain()) || !file_.is_regular() ||
      lseek(file_.descriptor(), 0, SEEK_CUR) != static_cast<off_t>(file_bytes_)) {
    return std::nullopt;
  }
  File copy(fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0), name());
  last_file_byte_ = file_bytes_ = copy.size();
  progress_.reset();
  return copy;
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

std::string_view InputStream::start() { return has_started_ ? ready_ : look_ahead(4 * kKiB); }

std::string_view InputStream::look_ahead(size_t bytes) {
  has_started_ = true;
  std::array<uint8_t, 4 * kKiB> piece;
  try {
    for (size_t size = 1; size > 0 && ready_.size() < bytes;) {
      size = unzipped_(ByteSpan(piece).first(std::min(piece.size(), bytes - ready_.size())));
      const std::string_view text = text_of(ByteView(piece).first(size));
      if (transcoder_) {
        ready_ += transcoder_->convert(text, size == 0);
      } else {
        ready_ += text;
      }
      if (size == 0) transcoder_.reset();
    }
  } catch (const Error& error) {
    // `read` throws this error again, once it has returned the bytes that precede it.
    if (error.kind() != ErrorKind::kInput) throw;
  }
  wipe(piece.data(), piece.size());  // it may be a password
  return ready_;
}

std::string InputStream::squeezed_start() {
  std::string text(start());
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

size_t InputStream::read(ByteSpan into) {
  has_started_ = true;
  while (transcoder_ && ready_.empty()) {
    Transcoder& transcoder = *transcoder_;
    const size_t size = unzipped_(into);
    ready_ = transcoder.convert(text_of(into.first(size)), size == 0);
    if (size == 0) transcoder_.reset();
  }
  if (ready_.empty()) return unzipped_(into);
  const ByteSpan held = writable_bytes_of(ready_).first(std::min(into.size(), ready_.size()));
  std::ranges::copy(held, into.begin());
  wipe(held.data(), held.size());  // it may be a password
  ready_.erase(0, held.size());
  return held.size();
}

InputStream::Source InputStream::limited(Source source) {
  return [this, source = std::move(source), total = uint64_t{0}](ByteSpan into) mutable {
    constexpr uint64_t kMostExpansion = 100;
    const auto check = [&] {
      if (total > options_.most_bytes) {
        fail(ErrorKind::kInput, "it is over the limit of ", format_size(options_.most_bytes));
      }
      if (options_.limits_expansion && total > std::max(16 * kMiB, kMostExpansion * file_bytes_)) {
        fail(ErrorKind::kInput, "it unzips to over ", kMostExpansion,
             " times its size, which is the limit; if that is meant, unzip it first");
      }
    };
    check();  // a piece that passed a limit was dropped, so nothing may follow it
    const size_t size = source(into);
    total += size;
    check();
    return size;
  };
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
