// Cuts a stream of JSON into values, and keeps the text of each, so that no number is retyped.
#pragma once

#include "base/input/line_reader.h"

namespace blindfetch {

// Finds where each value ends. It does not check what is within one, so a parser must. Its
// functions throw kInput, naming the line.
class JsonSplitter {
 public:
  static constexpr int kEnd = -1;

  // Of `options`, only the limit on length and its advice apply, to each value.
  JsonSplitter(InputStream::Source source, LineOptions options)
      : source_(std::move(source)), options_(std::move(options)) {}

  // Skips white space, and returns the next byte or kEnd without consuming it.
  int peek();

  // Consumes the next byte that is not white space if it is `mark`, and returns whether it was.
  bool take(char mark);

  // Consumes a value, and returns it without the white space between its tokens.
  const std::string& next_value();

  // Returns as much of the last value as was read, even if `next_value` threw.
  const std::string& value() const { return value_; }

  // Consumes the rest of an array or an object, whose opening mark has been taken and which ends in
  // `close`. Calls `read_item` at the start of each element or member, to consume that.
  void for_each_item(char close, const std::function<void()>& read_item);

  // Consumes a member's name and its colon, and returns the name with its quotes.
  std::string next_name();

  // Returns the number of the line that has been reached, counted from 1.
  uint64_t line() const { return line_; }

  // Throws, saying that `what` should come next.
  [[noreturn]] void refuse_next(std::string_view what);

 private:
  int current();
  void keep(char byte);
  void read_string();

  InputStream::Source source_;
  LineOptions options_;
  std::string buffer_;
  size_t at_ = 0;
  uint64_t line_ = 1;
  bool is_after_return_ = false;
  uint64_t value_line_ = 1;
  std::string value_;
};

}  // namespace blindfetch
