// Lines of UTF-8 text, ended by LF, CRLF or CR. Every text importer reads through this.
#pragma once

#include <string>

#include "base/error.h"
#include "base/sizes.h"
#include "server/import/input_stream.h"

namespace blindfetch {

// Also the limit on a record that spans lines.
inline constexpr size_t kMaxLineBytes = 64 * kMiB;

class LineReader {
 public:
  explicit LineReader(InputStream& input) : input_(input) {}

  // Moves to the next line. False at the end of the input.
  bool next();
  // The same, passing over lines of only white space.
  bool next_filled();
  // Makes the next call give this line again.
  void put_back() { repeat_ = true; }

  std::string_view line() const { return line_; }
  std::string_view ending() const { return ending_; }
  uint64_t number() const { return number_; }

 private:
  bool fill();
  void check_text() const;

  InputStream& input_;
  std::string buffer_;
  size_t used_ = 0;
  std::string line_;
  std::string_view ending_;
  uint64_t number_ = 0;
  bool repeat_ = false;
};

template <class... Parts>
[[noreturn]] void fail_at_line(uint64_t line, const Parts&... parts) {
  fail(ErrorKind::kInput, "line ", line, ": ", parts...);
}

}  // namespace blindfetch
