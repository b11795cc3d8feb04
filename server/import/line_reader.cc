#include "server/import/line_reader.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace blindfetch {

bool LineReader::next() {
  if (std::exchange(repeat_, false)) return true;
  if (!fill()) return false;
  ++number_;
  line_.clear();
  ending_ = "";
  while (ending_.empty() && fill()) {
    const std::string_view rest = std::string_view(buffer_).substr(used_);
    const auto size = static_cast<size_t>(
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    if (line_.size() + size > kMaxLineBytes) {
      fail_at_line(number_, "it is longer than the limit of ", format_size(kMaxLineBytes));
    }
    line_ += rest.substr(0, size);
    used_ += size;
    if (size < rest.size()) ending_ = buffer_[used_++] == '\n' ? "\n" : "\r";
  }
  if (ending_ == "\r" && fill() && buffer_[used_] == '\n') {
    ++used_;
    ending_ = "\r\n";
  }
  if (number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
  check_text();
  return true;
}

bool LineReader::next_filled() {
  while (next()) {
    if (!trim_ascii(line_).empty()) return true;
  }
  return false;
}

bool LineReader::fill() {
  if (used_ == buffer_.size()) {
    buffer_.resize(256 * kKiB);
    buffer_.resize(input_.read(writable_bytes_of(buffer_)));
    used_ = 0;
  }
  return !buffer_.empty();
}

void LineReader::check_text() const {
  if (number_ == 1 && (line_.starts_with("\xFF\xFE") || line_.starts_with("\xFE\xFF"))) {
    fail(ErrorKind::kInput,
         "it is UTF-16; save it as UTF-8, or pipe it through `iconv -f UTF-16 -t UTF-8`");
  }
  if (line_.find('\0') != std::string::npos) {
    fail_at_line(
        number_,
        "it has a zero byte, so this is not UTF-8 text; for binary records, give --record-size");
  }
  if (!is_utf8(line_)) {
    fail_at_line(number_, quote(line_),
                 " is not UTF-8; save the file as UTF-8, or convert it with iconv");
  }
}

}  // namespace blindfetch
