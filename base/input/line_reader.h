// Lines of UTF-8 text, ended by LF, CRLF or CR. Every input that has lines is read through this.
#pragma once

#include <functional>
#include <vector>

#include "base/error.h"
#include "base/input/input_stream.h"
#include "base/sizes.h"

namespace blindfetch {

// The default limit on a line, which is also the limit on a record that spans lines.
inline constexpr size_t kMaxLineBytes = 64 * kMiB;

// The limit on a line, the wording of errors, and what happens to a bad line.
struct LineOptions {
  size_t most_bytes = kMaxLineBytes;
  std::string length_advice;        // appended to the error for a line over `most_bytes`
  std::string zero_advice;          // appended to the error for a zero byte
  bool has_encoding_option = true;  // whether errors may suggest --encoding
  bool is_secret = false;           // if so, no error quotes a line
  // If set, it takes the message of each bad line or record, and reading goes on after that.
  std::function<void(const std::string& fault)> pass_over;
  bool allows_zero = false;  // whether a line may hold zero bytes; not together with `pass_over`
};

// Splits an input into lines. A line that is too long, has a zero byte or is not valid UTF-8 goes
// to `reject`, so the caller sees only valid lines.
class LineReader {
 public:
  // A copy of a line, and its number, counted from 1.
  struct Line {
    std::string text;
    uint64_t number = 0;
  };

  // Starts before the first line of `input`, which must outlive the reader.
  explicit LineReader(InputStream& input, LineOptions options = {})
      : input_(input), options_(std::move(options)) {}
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader() { wipe(buffer_.data(), buffer_.size()); }

  // Moves to the next line. Returns false at the end of the input.
  bool next();

  // Moves to the next line that has more than white space. Returns false if there is none.
  bool next_filled();

  // Skips blank lines, and returns up to `most` of the lines that follow, or about a MiB of them,
  // without consuming them. It clears any mark.
  std::vector<Line> peek(size_t most = 40);

  // These return the current line without its ending, and that ending. The views are valid until
  // the reader moves.
  std::string_view line() const;
  std::string_view ending() const;

  // Returns the current line's number, counted from 1.
  uint64_t number() const { return at_.number; }

  // `mark` remembers the current line, and keeps the text from there in memory. `rewind` returns to
  // that line and clears the mark; `unmark` only clears it.
  void mark() { mark_ = at_; }
  void unmark() { mark_.reset(); }
  void rewind();

  // Reports that the line or record with this number is bad. Throws a kInput Error, unless the
  // options have a `pass_over` function, which then takes the message.
  void reject(uint64_t line, const std::string& fault);

  // Throws a kInput Error if any line before this one was rejected and skipped.
  void require_all_before(uint64_t line) const;

  // These return what the reader was constructed with.
  const InputStream& input() const { return input_; }
  const LineOptions& options() const { return options_; }

 private:
  // Offsets in the buffer.
  struct Position {
    size_t start = 0;
    size_t end = 0;
    size_t next = 0;  // past the ending
    uint64_t number = 0;
  };

  bool split_line();
  bool fill();
  std::string text_fault(std::string_view text) const;
  void reject_once(uint64_t line, const std::string& fault);

  InputStream& input_;
  LineOptions options_;
  std::string buffer_;
  Bytes piece_;
  Position at_;
  std::optional<Position> mark_;
  Line first_rejected_;         // its text is the reason for the rejection
  uint64_t last_rejected_ = 0;  // a line may be read again after a rewind
};

// Throws a kInput Error whose message is the line's number and then concat(parts...).
template <class... Parts>
[[noreturn]] void fail_at_line(uint64_t line, const Parts&... parts) {
  fail(ErrorKind::kInput, "line ", line, ": ", parts...);
}

}  // namespace blindfetch
