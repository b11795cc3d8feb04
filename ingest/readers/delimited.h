// Rows of CSV and its relatives. Cells stay the text that they were.
#pragma once

#include "base/input/line_reader.h"

namespace blindfetch {

inline constexpr size_t kMaxColumns = 65536;

// How a delimited file treats double quotes.
enum class Quoting : uint8_t {
  kCsv,   // as in RFC 4180
  kNone,  // a quote is a character like any other
};

// Splits lines into rows of cells. A quoted cell may span several lines.
class DelimitedReader {
 public:
  // Reads from `lines`, which must outlive it. Without `quoting`, tab-separated rows must show
  // which kind they have, and others have CSV's.
  DelimitedReader(LineReader& lines, char delimiter, std::optional<Quoting> quoting = {});

  // Requires this many cells of every later row. `advice` tells a user where that number is from.
  // With `may_lack_last`, a row that is one short gets an empty last cell.
  void require_width(size_t cells, std::string advice, bool may_lack_last = false);

  // Takes the cells that the current line would have as a row, or none if it would be malformed.
  using CommentTest = std::function<bool(std::span<const std::string> cells)>;
  // Has every later row that starts with # skipped if it passes the test.
  void skip_comments(CommentTest test) { is_comment_ = std::move(test); }

  // Reads the next row that has anything in a cell, or returns false at the end. A malformed row
  // goes to LineReader::reject. Throws kInput if the rows leave their quoting in doubt.
  bool next(std::vector<std::string>& cells);
  // Returns the number of the line on which the last row began.
  uint64_t line() const { return first_line_; }

 private:
  // What one row shows of a file's quoting.
  enum class Evidence : uint8_t { kNone, kLikely, kCertain };

  // Each returns the row's fault, or nothing.
  std::string read_row(std::vector<std::string>& cells, Quoting quoting);
  std::string read_quoted(std::string& cell);
  std::string read_either(std::vector<std::string>& cells);

  bool is_at_comment(std::vector<std::string>& cells);
  bool read_spaced(std::string& cell);
  bool fits_unquoted(std::string_view line) const;
  Quoting weigh(Quoting likelier, Evidence evidence);
  [[noreturn]] void refuse_quoting(uint64_t line) const;

  LineReader& lines_;
  char delimiter_;
  std::optional<Quoting> quoting_;
  size_t width_ = 0;
  bool may_lack_last_ = false;
  std::string width_advice_;
  CommentTest is_comment_;

  uint64_t first_line_ = 0;
  size_t row_bytes_ = 0;
  bool is_one_line_ = false;  // whether the current row may not span lines
  std::string_view rest_;     // of the current line
  // What the current row's cells show of its quoting.
  bool has_plain_cell_ = false;
  bool has_doubled_quote_ = false;
  bool has_needless_quotes_ = false;
  bool lines_fit_unquoted_ = false;

  // How tab-separated rows have been read so far, and from which line.
  Quoting assumed_ = Quoting::kCsv;
  Evidence evidence_ = Evidence::kNone;
  uint64_t assumed_from_ = 0;
};

}  // namespace blindfetch
