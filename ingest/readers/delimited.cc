#include "ingest/readers/delimited.h"

#include <algorithm>

#include "base/plural.h"
#include "base/text.h"

namespace blindfetch {
namespace {

std::string_view without_spaces(std::string_view text, char delimiter) {
  const auto is_space = [&](char c) { return c != delimiter && (c == ' ' || c == '\t'); };
  return {std::ranges::find_if_not(text, is_space), text.end()};
}

}  // namespace

DelimitedReader::DelimitedReader(LineReader& lines, char delimiter, std::optional<Quoting> quoting)
    : lines_(lines), delimiter_(delimiter), quoting_(quoting) {
  if (!quoting && delimiter != '\t') quoting_ = Quoting::kCsv;
}

void DelimitedReader::require_width(size_t cells, std::string advice, bool may_lack_last) {
  width_ = cells;
  may_lack_last_ = may_lack_last;
  width_advice_ = std::move(advice);
}

bool DelimitedReader::next(std::vector<std::string>& cells) {
  while (lines_.next_filled()) {
    first_line_ = lines_.number();
    if (is_comment_ && lines_.line().starts_with('#') && is_at_comment(cells)) continue;
    lines_.mark();
    const std::string fault = quoting_ ? read_row(cells, *quoting_) : read_either(cells);
    if (!fault.empty()) {
      lines_.rewind();  // a stray quote must not cost the lines after it
      lines_.reject(first_line_, fault);
      continue;
    }
    lines_.unmark();
    if (!std::ranges::all_of(cells, &std::string::empty)) return true;
  }
  if (assumed_from_ != 0 && evidence_ == Evidence::kNone && !lines_.options().pass_over) {
    refuse_quoting(assumed_from_);
  }
  return false;
}

bool DelimitedReader::is_at_comment(std::vector<std::string>& cells) {
  const auto fits = [&](Quoting quoting) {
    // A stray quote in a sentence must not take the rows below it for one cell.
    is_one_line_ = lines_.line().starts_with("# ");
    lines_.mark();
    const bool is_row = read_row(cells, quoting).empty();
    lines_.rewind();
    is_one_line_ = false;
    return is_row;
  };
  if (!fits(quoting_.value_or(Quoting::kCsv)) && (quoting_ || !fits(Quoting::kNone))) cells.clear();
  return is_comment_(cells);
}

std::string DelimitedReader::read_row(std::vector<std::string>& cells, Quoting quoting) {
  rest_ = lines_.line();
  row_bytes_ = rest_.size();
  size_t count = 0;
  for (bool more = true; more; rest_.remove_prefix(more ? 1 : 0)) {
    if (++count > kMaxColumns) return concat("it has more than ", kMaxColumns, " cells");
    if (cells.size() < count) cells.emplace_back();
    std::string& cell = cells[count - 1];
    if (quoting == Quoting::kCsv && rest_.starts_with('"')) {
      if (std::string fault = read_quoted(cell); !fault.empty()) return fault;
    } else if (quoting == Quoting::kNone || !read_spaced(cell)) {
      has_plain_cell_ = true;
      cell = rest_.substr(0, rest_.find(delimiter_));
      rest_.remove_prefix(cell.size());
    }
    more = !rest_.empty();
  }
  cells.resize(count);
  if (may_lack_last_ && count + 1 == width_) cells.resize(++count);
  if (width_ == 0 || count == width_ || std::ranges::all_of(cells, &std::string::empty)) return "";
  return concat("it has ", counted(count, "cell"), ", and ", width_advice_);
}

std::string DelimitedReader::read_quoted(std::string& cell) {
  // Where a bad row is passed over, the lines after it are read again, so they must be few.
  const uint64_t most_lines = lines_.options().pass_over ? 1000 : UINT64_MAX;
  cell.clear();
  rest_.remove_prefix(1);
  for (;;) {
    const size_t quote = rest_.find('"');
    cell += rest_.substr(0, quote);
    if (quote == std::string_view::npos) {
      cell += lines_.ending();
      if (is_one_line_ || row_bytes_ > lines_.options().most_bytes ||
          lines_.number() - first_line_ >= most_lines || !lines_.next()) {
        return concat("a quote opens a cell and is not closed within ",
                      format_size(lines_.options().most_bytes),
                      "; write a quote within a cell twice", lines_.options().length_advice);
      }
      rest_ = lines_.line();
      row_bytes_ += rest_.size() + 1;
      lines_fit_unquoted_ = lines_fit_unquoted_ && fits_unquoted(rest_);
      continue;
    }
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
    has_doubled_quote_ = true;
    rest_.remove_prefix(1);
  }
  // Spreadsheets quote a comma or a semicolon even between tabs.
  has_needless_quotes_ =
      has_needless_quotes_ || (delimiter_ == '\t' && !cell.empty() &&
                               cell.find_first_of(",;\"\t\r\n") == std::string::npos);
  rest_ = without_spaces(rest_, delimiter_);
  if (rest_.empty() || rest_[0] == delimiter_) return "";
  return concat("a quoted cell is followed by ", quote(rest_),
                "; write a quote within a cell twice");
}

// A cell such as the second of `"1", "a"`. False if it is text that only starts with a quotation.
bool DelimitedReader::read_spaced(std::string& cell) {
  const std::string_view start = rest_;
  const std::string_view quoted = without_spaces(rest_, delimiter_);
  if (!quoted.starts_with('"')) return false;
  size_t close = quoted.find('"', 1);
  while (close != std::string_view::npos && quoted.substr(close + 1).starts_with('"')) {
    close = quoted.find('"', close + 2);
  }
  if (close == std::string_view::npos) return false;
  rest_ = quoted;
  if (read_quoted(cell).empty()) return true;
  rest_ = start;
  return false;
}

bool DelimitedReader::fits_unquoted(std::string_view line) const {
  return trim_ascii(line).empty() ||
         static_cast<size_t>(std::ranges::count(line, delimiter_)) + 1 == width_;
}

// Most programs write tab-separated text with no quoting, and spreadsheets quote it as CSV.
std::string DelimitedReader::read_either(std::vector<std::string>& cells) {
  const std::string_view line = lines_.line();
  const bool has_quotes = line.starts_with('"') || line.find("\t\"") != std::string_view::npos;
  if (!has_quotes || (assumed_ == Quoting::kNone && evidence_ == Evidence::kCertain)) {
    return read_row(cells, Quoting::kNone);
  }
  const bool starts_unquoted = width_ == 0 || fits_unquoted(line);
  lines_fit_unquoted_ = starts_unquoted;
  has_doubled_quote_ = has_needless_quotes_ = has_plain_cell_ = false;
  std::string fault = read_row(cells, Quoting::kCsv);
  if (!fault.empty() && !starts_unquoted) return fault;

  const bool spans_rows = lines_.number() != first_line_ && width_ > 1;
  // Some programs quote every cell.
  if (!has_plain_cell_ && width_ > 1) has_needless_quotes_ = false;
  Quoting taken = Quoting::kNone;
  if (!fault.empty()) {
    weigh(Quoting::kNone, Evidence::kCertain);
  } else if (width_ == 0 || !lines_fit_unquoted_) {
    taken = weigh(Quoting::kCsv, Evidence::kCertain);
  } else if (spans_rows || has_needless_quotes_ != has_doubled_quote_) {
    taken = weigh(spans_rows || has_needless_quotes_ ? Quoting::kNone : Quoting::kCsv,
                  Evidence::kLikely);
  } else {
    taken = weigh(assumed_, Evidence::kNone);
  }
  if (taken == Quoting::kCsv) return "";
  lines_.rewind();
  return read_row(cells, Quoting::kNone);
}

// Returns the quoting to read this row with. One file is never read in two ways, except as a
// stream, where no row may end the reading.
Quoting DelimitedReader::weigh(Quoting likelier, Evidence evidence) {
  if (evidence_ == Evidence::kCertain && evidence != Evidence::kCertain) return assumed_;
  if (assumed_from_ != 0 && likelier != assumed_) {
    if (lines_.options().pass_over) return likelier;
    refuse_quoting(first_line_);
  }
  if (assumed_from_ == 0) assumed_from_ = first_line_;
  assumed_ = likelier;
  evidence_ = std::max(evidence_, evidence);
  return assumed_;
}

void DelimitedReader::refuse_quoting(uint64_t line) const {
  fail_at_line(line, "its quotes",
               line == assumed_from_ ? "" : concat(", like those of line ", assumed_from_, ','),
               " could enclose a cell or be part of its text; give --quoting csv for a "
               "spreadsheet's export, or --quoting none");
}

}  // namespace blindfetch
