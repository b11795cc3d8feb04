#include "base/input/transcoder.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {

Transcoder::Transcoder(const std::string& encoding) {
  // An empty name is the locale's, and a suffix would have iconv drop what it cannot read.
  const bool plain = !encoding.empty() && encoding.find('/') == std::string::npos;
  iconv_t opened = plain ? iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (!plain || reinterpret_cast<intptr_t>(opened) == -1) {
    fail(ErrorKind::kInput, "the encoding ", quote(encoding),
         " is unknown here; `iconv --list` shows the names");
  }
  converter_.reset(opened);
  if (encoding.starts_with("UTF-16") || encoding.starts_with("utf-16")) unit_bytes_ = 2;
  if (encoding.starts_with("UTF-32") || encoding.starts_with("utf-32")) unit_bytes_ = 4;
}

std::string Transcoder::convert(std::string_view piece, bool is_last) {
  held_ += piece;
  std::string text;
  char* from = held_.data();
  size_t left = held_.size();
  const auto run = [&](char** input) {
    std::array<char, 4096> buffer;
    char* to = buffer.data();
    size_t room = buffer.size();
    const bool done = iconv(converter_.get(), input, &left, &to, &room) != SIZE_MAX;
    const int cause = done ? 0 : errno;
    text.append(buffer.data(), to);
    return cause;
  };
  while (left > 0) {
    const int cause = run(&from);
    if (cause == EINVAL && !is_last) break;
    if (cause == 0 || cause == E2BIG) continue;
    text += kInvalid;
    const size_t skipped = std::min(unit_bytes_, left);
    from += skipped;
    left -= skipped;
  }
  if (is_last) run(nullptr);  // some encodings hold a letter back for its accents
  held_.erase(0, held_.size() - left);
  return text;
}

}  // namespace blindfetch
