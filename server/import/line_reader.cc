#include "server/import/line_reader.h"

#include <algorithm>

#include "base/text.h"

namespace blindfetch {
namespace {

bool has_utf8_character(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    const auto size = static_cast<size_t>(std::countl_one(lead));
    if (size > 1 && i + size <= text.size() && is_utf8(text.substr(i, size))) return true;
  }
  return false;
}

// Western text has its accents among plain letters. Other alphabets are all high bytes.
bool looks_western(std::string_view text) {
  const auto high = [](char c, bool wanted) { return (static_cast<uint8_t>(c) >= 0x80) == wanted; };
  return std::ranges::search_n(text, 4, true, high).empty();
}

}  // namespace

bool LineReader::next() {
  if (ahead_.empty()) return read(current_);
  current_ = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

bool LineReader::next_filled() {
  while (next()) {
    if (!trim_ascii(line()).empty()) return true;
  }
  return false;
}

const std::deque<LineReader::Line>& LineReader::peek() {
  constexpr size_t kLines = 40;
  size_t bytes = 0;
  for (Line line; ahead_.size() < kLines && bytes < kMiB && read(line);) {
    bytes += line.text.size();
    if (!ahead_.empty() || !trim_ascii(line.text).empty()) ahead_.push_back(line);
  }
  return ahead_;
}

bool LineReader::read(Line& line) {
  if (!fill()) return false;
  line.number = ++count_;
  line.text.clear();
  line.ending = "";
  while (line.ending.empty() && fill()) {
    const std::string_view rest = std::string_view(buffer_).substr(used_);
    const auto size = static_cast<size_t>(
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    if (line.text.size() + size > kMaxLineBytes) {
      fail_at_line(count_, "it is longer than the limit of ", format_size(kMaxLineBytes));
    }
    line.text += rest.substr(0, size);
    used_ += size;
    if (size < rest.size()) line.ending = buffer_[used_++] == '\n' ? "\n" : "\r";
  }
  if (line.ending == "\r" && fill() && buffer_[used_] == '\n') {
    ++used_;
    line.ending = "\r\n";
  }
  if (count_ == 1) line.text = std::string(without_mark(line.text));
  check_text(line);
  return true;
}

bool LineReader::fill() {
  if (used_ == buffer_.size()) {
    buffer_.resize(buffer_.empty() ? 16 * kKiB : 256 * kKiB);
    buffer_.resize(input_.read(writable_bytes_of(buffer_)));
    used_ = 0;
  }
  return !buffer_.empty();
}

void LineReader::check_text(Line& line) {
  if (line.text.find('\0') != std::string::npos) {
    fail_at_line(count_,
                 "it has a zero byte, so this is not UTF-8 text; for UTF-16 with no byte-order "
                 "mark, give --encoding utf-16le or utf-16be; for binary records, --record-size");
  }
  if (is_ascii(line.text)) return;
  if (first_accented_ == 0) first_accented_ = count_;
  if (!western_ && is_utf8(line.text)) return;
  if (!input_.encoding().empty()) {
    fail_at_line(count_, quote(line.text), " is not valid ", printable(input_.encoding()));
  }
  if (first_accented_ < count_ && (!western_ || is_utf8(line.text))) {
    fail_at_line(count_, quote(line.text), western_ ? " is UTF-8" : " is not UTF-8", ", but line ",
                 first_accented_, western_ ? " is not" : " is",
                 "; save the file in one encoding, or name it with --encoding");
  }
  const bool is_first = !western_;
  if (!western_) western_.emplace("WINDOWS-1252");
  std::string converted = western_->convert(line.text, true);
  if (!is_utf8(converted) || !looks_western(line.text) ||
      (is_first && has_utf8_character(line.text))) {
    fail_at_line(count_, quote(line.text),
                 " is not UTF-8, and does not look like Windows-1252; name its encoding with "
                 "--encoding");
  }
  line.text = std::move(converted);
  if (is_first) {
    input_.note(concat("line ", count_, " is not UTF-8, so it is read as Windows-1252: ",
                       quote(line.text), "; if that is wrong, give --encoding"));
  }
}

}  // namespace blindfetch
