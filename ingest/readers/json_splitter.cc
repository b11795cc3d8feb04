#include "ingest/readers/json_splitter.h"

#include "base/text.h"

namespace blindfetch {
namespace {

bool is_json_space(int byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

// Whether the byte can be part of a number or of a word such as null.
bool is_bare(int byte) {
  return byte != JsonSplitter::kEnd && !is_json_space(byte) && byte != '"' && byte != ',' &&
         byte != ':' && byte != '[' && byte != ']' && byte != '{' && byte != '}';
}

}  // namespace

int JsonSplitter::current() {
  if (at_ == buffer_.size()) {
    buffer_.resize(64 * kKiB);
    buffer_.resize(source_(writable_bytes_of(buffer_)));
    at_ = 0;
  }
  return buffer_.empty() ? kEnd : static_cast<uint8_t>(buffer_[at_]);
}

int JsonSplitter::peek() {
  for (; is_json_space(current()); ++at_) {
    const char space = buffer_[at_];
    if (space == '\r' || (space == '\n' && !is_after_return_)) ++line_;
    is_after_return_ = space == '\r';
  }
  is_after_return_ = false;
  return current();
}

bool JsonSplitter::take(char mark) {
  if (peek() != mark) return false;
  ++at_;
  return true;
}

void JsonSplitter::keep(char byte) {
  if (value_.size() >= options_.most_bytes) {
    fail_at_line(value_line_, "the value that starts here is longer than the limit of ",
                 format_size(options_.most_bytes), options_.length_advice);
  }
  value_ += byte;
}

void JsonSplitter::read_string() {
  keep(buffer_[at_++]);
  for (bool is_escaped = false;;) {
    const int byte = current();
    if (byte == kEnd || byte == '\n' || byte == '\r') refuse_next("a string's closing quote");
    keep(buffer_[at_++]);
    if (byte == '"' && !is_escaped) return;
    is_escaped = byte == '\\' && !is_escaped;
  }
}

const std::string& JsonSplitter::next_value() {
  value_.clear();
  peek();
  value_line_ = line_;
  size_t depth = 0;
  do {
    const int byte = peek();
    if (byte == '"') {
      read_string();
    } else if (is_bare(byte)) {
      // Without their space, the malformed 1 2 would be the number 12.
      if (!value_.empty() && is_bare(static_cast<uint8_t>(value_.back()))) keep(' ');
      while (is_bare(current())) keep(buffer_[at_++]);
    } else {
      const bool opens = byte == '[' || byte == '{';
      if (byte == kEnd || (depth == 0 && !opens)) refuse_next("a value");
      if (opens) ++depth;
      if (byte == ']' || byte == '}') --depth;
      keep(buffer_[at_++]);
    }
  } while (depth > 0);
  return value_;
}

void JsonSplitter::for_each_item(char close, const std::function<void()>& read_item) {
  if (take(close)) return;
  do {
    peek();
    read_item();
  } while (take(','));
  if (!take(close)) refuse_next(concat("a comma or ", close));
}

std::string JsonSplitter::next_name() {
  if (peek() != '"') refuse_next("a member's name in double quotes");
  std::string name = next_value();
  if (!take(':')) refuse_next("a colon");
  return name;
}

void JsonSplitter::refuse_next(std::string_view what) {
  if (current() == kEnd) fail_at_line(line_, "the JSON ends early, so the file may be truncated");
  const std::string_view rest = std::string_view(buffer_).substr(at_, 20);
  fail_at_line(line_, "invalid JSON: ", what, " should come before ",
               quote(rest.substr(0, rest.find_first_of("\r\n", 1))));
}

}  // namespace blindfetch
