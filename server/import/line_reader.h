// Lines of UTF-8 text, ended by LF, CRLF or CR. Every text importer reads through this.
// Text that names no encoding, is not UTF-8 and looks Western is taken as Windows-1252.
#pragma once

#include <deque>
#include <string>

#include "base/error.h"
#include "base/sizes.h"
#include "server/import/input_stream.h"

namespace blindfetch {

// Also the limit on a record that spans lines.
inline constexpr size_t kMaxLineBytes = 64 * kMiB;

class LineReader {
 public:
  struct Line {
    std::string text;
    std::string_view ending;
    uint64_t number = 0;
  };

  explicit LineReader(InputStream& input) : input_(input) {}

  // Moves to the next line. False at the end of the input.
  bool next();
  // The same, passing over lines of only white space.
  bool next_filled();
  // The next few lines, which stay to be read.
  const std::deque<Line>& peek();

  std::string_view line() const { return current_.text; }
  std::string_view ending() const { return current_.ending; }
  uint64_t number() const { return current_.number; }
  const InputStream& input() const { return input_; }

 private:
  bool read(Line& line);
  bool fill();
  void check_text(Line& line);

  InputStream& input_;
  std::string buffer_;
  size_t used_ = 0;
  uint64_t count_ = 0;
  Line current_;
  std::deque<Line> ahead_;
  uint64_t first_accented_ = 0;  // the first line that is not ASCII, which settles the encoding
  std::optional<Transcoder> western_;
};

template <class... Parts>
[[noreturn]] void fail_at_line(uint64_t line, const Parts&... parts) {
  fail(ErrorKind::kInput, "line ", line, ": ", parts...);
}

}  // namespace blindfetch
