#include "base/input/line_reader.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace blindfetch {

bool LineReader::next() {
  while (split_line()) {
    const std::string fault = text_fault(line());
    if (fault.empty()) return true;
    reject_once(number(), fault);
  }
  return false;
}

bool LineReader::next_filled() {
  while (next()) {
    if (!trim_ascii(line()).empty()) return true;
  }
  return false;
}

std::vector<LineReader::Line> LineReader::peek(size_t most) {
  std::vector<Line> lines;
  mark();
  try {
    for (size_t bytes = 0; lines.size() < most && bytes < kMiB && next();) {
      if (lines.empty() && trim_ascii(line()).empty()) {
        mark();
        continue;
      }
      bytes += line().size();
      lines.push_back({std::string(line()), number()});
    }
  } catch (const Error&) {
    // The caller meets this error again, after it has read the lines that precede it.
    if (!options_.pass_over || lines.empty()) throw;
  }
  rewind();
  return lines;
}

std::string_view LineReader::line() const {
  return std::string_view(buffer_).substr(at_.start, at_.end - at_.start);
}

std::string_view LineReader::ending() const {
  return std::string_view(buffer_).substr(at_.end, at_.next - at_.end);
}

void LineReader::rewind() { at_ = std::exchange(mark_, std::nullopt).value_or(at_); }

void LineReader::reject(uint64_t line, const std::string& fault) {
  if (!options_.pass_over) fail_at_line(line, fault);
  if (first_rejected_.number == 0 || line < first_rejected_.number) first_rejected_ = {fault, line};
  options_.pass_over(concat("line ", line, ": ", fault));
}

void LineReader::require_all_before(uint64_t line) const {
  if (first_rejected_.number != 0 && first_rejected_.number < line) {
    fail_at_line(first_rejected_.number, first_rejected_.text);
  }
}

void LineReader::reject_once(uint64_t line, const std::string& fault) {
  if (line <= last_rejected_) return;
  reject(line, fault);
  last_rejected_ = line;
}

bool LineReader::split_line() {
  at_.start = at_.end = at_.next;
  for (size_t size = 0;;) {
    const std::string_view rest = std::string_view(buffer_).substr(at_.start);
    const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
    size = static_cast<size_t>(std::ranges::find_if(rest.substr(size), is_ending) - rest.begin());
    if (size > options_.most_bytes) {
      const bool is_binary = !options_.allows_zero && rest.find('\0') < size;
      reject_once(at_.number + 1,
                  is_binary ? text_fault(rest)
                            : concat("it is longer than the limit of ",
                                     format_size(options_.most_bytes), options_.length_advice));
      // Replace the text so far with one zero byte, which frees its memory and keeps the line
      // invalid.
      buffer_.replace(at_.start, std::exchange(size, 0), 1, '\0');
      continue;
    }
    // A CR may be the first half of a CRLF.
    if (size + (rest.substr(size).starts_with('\r') ? 1 : 0) >= rest.size() && fill()) continue;
    if (at_.start == buffer_.size()) return false;
    at_.end = at_.start + size;
    break;
  }
  const bool is_pair = std::string_view(buffer_).substr(at_.end).starts_with("\r\n");
  at_.next = std::min(at_.end + (is_pair ? 2 : 1), buffer_.size());
  ++at_.number;
  // Files that were joined have a byte-order mark at each joint.
  while (line().starts_with(kByteOrderMark)) at_.start += kByteOrderMark.size();
  return true;
}

bool LineReader::fill() {
  const size_t finished = mark_.value_or(at_).start;
  const auto shift = [finished](Position& position) {
    for (size_t* offset : {&position.start, &position.end, &position.next}) *offset -= finished;
  };
  buffer_.erase(0, finished);
  shift(at_);
  if (mark_) shift(*mark_);
  piece_.resize(at_.number == 0 ? 16 * kKiB : 256 * kKiB);
  const size_t size = input_.read(piece_);
  buffer_ += text_of(piece_).substr(0, size);
  if (options_.is_secret) wipe(piece_.data(), size);
  return size > 0;
}

std::string LineReader::text_fault(std::string_view text) const {
  if (!options_.allows_zero && text.find('\0') != std::string_view::npos) {
    return concat("it has a zero byte, so this is not UTF-8 text",
                  options_.has_encoding_option ? "; for UTF-16 with no byte-order mark, give "
                                                 "--encoding utf-16le or utf-16be"
                                               : "",
                  options_.zero_advice);
  }
  if (is_utf8(text)) return "";
  return concat(
      options_.is_secret ? "it" : quote(text), " is not valid ", printable(input_.encoding()),
      options_.has_encoding_option ? "; name its encoding with --encoding, such as windows-1252"
                                   : "; save the file as UTF-8");
}

}  // namespace blindfetch
