#include "ingest/readers/header.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {
namespace {

using Lines = std::vector<LineReader::Line>;

constexpr std::string_view kDelimiters = "\t,;|";

size_t count_outside_quotes(std::string_view line, char delimiter) {
  size_t count = 0;
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    count += !quoted && c == delimiter ? 1 : 0;
  }
  return count;
}

bool opens_a_quote(std::string_view line) { return std::ranges::count(line, '"') % 2 == 1; }

std::vector<std::string> filled_cells(std::string_view line, char delimiter) {
  std::vector<std::string> cells = rough_cells(line, delimiter);
  std::erase(cells, "");
  return cells;
}

// Spreadsheets announce their delimiter on a line of its own, and pad it when they save it again.
std::optional<char> announced_delimiter(std::string_view line) {
  std::string text = ascii_lower(line.substr(0, kKiB));
  std::erase(text, '"');
  if (text.size() < 5 || !text.starts_with("sep=")) return std::nullopt;
  return text.find_first_not_of("\t,;| ", 5) == std::string::npos ? std::optional(text[4])
                                                                  : std::nullopt;
}

// Those of the header's that the next rows have as many of, the most frequent first.
std::vector<std::pair<size_t, char>> steady_delimiters(const Lines& lines, size_t header) {
  std::vector<std::pair<size_t, char>> steady;
  for (const char delimiter : kDelimiters) {
    const size_t count = count_outside_quotes(lines[header].text, delimiter);
    bool holds = count > 0;
    for (size_t i = header; holds && i < lines.size() && !opens_a_quote(lines[i].text); ++i) {
      holds = trim_ascii(lines[i].text).empty() || lines[i].text.starts_with('#') ||
              count_outside_quotes(lines[i].text, delimiter) == count;
    }
    if (holds) steady.emplace_back(count, delimiter);
  }
  std::ranges::sort(steady, std::greater());
  return steady;
}

bool has_names(const std::vector<std::string>& cells, const std::string& column) {
  const auto fold = find_key_format("caseless")->normalize;
  const auto has = [&](const std::string& name) {
    return std::ranges::count(cells, fold(name), fold) > 0;
  };
  return has(column) || std::ranges::all_of(split_names(column), has);
}

// As "# id" and "url" have the name "id".
bool has_marked_name(std::vector<std::string> cells, const std::string& column) {
  if (cells.size() < 2 || has_names(cells, column)) return false;
  cells[0] = std::string(without_comment_mark(cells[0]));
  return has_names(cells, column);
}

class HeaderSearch {
 public:
  HeaderSearch(const Lines& lines, std::optional<char> announced, bool prefers_tabs)
      : lines_(lines), announced_(announced), prefers_tabs_(prefers_tabs) {}

  char delimiter(size_t line) const {
    const std::string& text = lines_[line].text;
    if (announced_) return *announced_;
    if (prefers_tabs_ && text.find('\t') != std::string::npos) return '\t';
    const auto steady = steady_delimiters(lines_, line);
    if (std::ranges::count(steady, '\t', &std::pair<size_t, char>::second) > 0) return '\t';
    if (!steady.empty()) return steady[0].second;
    return guess_delimiter(text).value_or(prefers_tabs_ ? '\t' : ',');
  }

  void require_one_delimiter(size_t line) const {
    const auto steady = steady_delimiters(lines_, line);
    if (announced_ || steady.size() < 2 || steady[0].first > steady[1].first ||
        delimiter(line) == '\t') {
      return;
    }
    fail_at_line(lines_[line].number, "both ", quote({&steady[0].second, 1}), " and ",
                 quote({&steady[1].second, 1}),
                 " could be the delimiter; name it on a first line such as sep=;");
  }

  // A header has more cells than any title above it. Without a column to know it by, the titles
  // must be marked as such, since they could be the rows of a single column.
  size_t header(const std::optional<std::string>& column) const {
    size_t widest = 0;
    bool marked = true;
    bool after_gap = false;
    for (size_t i = 0; i < lines_.size() && (i == 0 || !opens_a_quote(lines_[i - 1].text)); ++i) {
      std::vector<std::string> cells = filled_cells(lines_[i].text, delimiter(i));
      if (!column && is_prose(i)) cells.resize(1);
      if (cells.size() > widest || (after_gap && column)) {
        if (column ? has_names(cells, *column) || has_marked_name(cells, *column)
                   : cells.size() > 1) {
          const bool sure =
              column || widest == 0 || ((marked || after_gap) && has_no_number(cells));
          return sure ? i : 0;
        }
        widest = std::max(widest, cells.size());
      }
      after_gap = cells.empty();
      marked = marked && (cells.empty() || cells[0].starts_with('#') ||
                          is_padded(lines_[i].text, delimiter(i)));
    }
    return 0;
  }

 private:
  // A line apart, with a space after its comma, above rows that have none.
  bool is_prose(size_t line) const {
    const auto is_spaced = [&](size_t i) { return lines_[i].text.find(", ") != std::string::npos; };
    return line + 2 < lines_.size() && is_spaced(line) &&
           trim_ascii(lines_[line + 1].text).empty() && !is_spaced(line + 2) &&
           delimiter(line) == ',';
  }

  // A data frame's header starts with an empty cell, and is no title.
  static bool is_padded(std::string_view line, char delimiter) {
    return !line.starts_with(delimiter) && count_outside_quotes(line, delimiter) > 0;
  }

  static bool has_no_number(const std::vector<std::string>& cells) {
    return std::ranges::all_of(cells, [](const std::string& cell) {
      return cell.find_first_not_of("0123456789+-.") != std::string::npos;
    });
  }

  const Lines& lines_;
  std::optional<char> announced_;
  bool prefers_tabs_;
};

// The lines at a file's start that are blank or may be comments.
class LeadingComments {
 public:
  LeadingComments(Lines lines, const HeaderHints& hints, std::optional<char> announced)
      : lines_(std::move(lines)), hints_(hints) {
    // Only a column's name can tell #id,url from a record or a title.
    const bool takes_any = hints.column && hints.given_columns == 0;
    const auto end = std::ranges::find_if(lines_, [&](const LineReader::Line& line) {
      return !trim_ascii(line.text).empty() &&
             !(takes_any ? line.text.starts_with('#') : looks_like_comment(line.text));
    });
    count_ = static_cast<size_t>(end - lines_.begin());
    if (count_ > 0 && end == lines_.end()) {
      delimiter_ = announced.value_or(guess_delimiter(lines_.back().text).value_or(','));
    } else if (count_ > 0) {
      delimiter_ = HeaderSearch(lines_, announced, hints.prefers_tabs).delimiter(count_);
      first_row_ = rough_cells(end->text, delimiter_);
    }
  }

  // Consumes the comments, up to any header among them. Returns how to read that header.
  std::optional<TableStart> skip(LineReader& lines, CommentFilter& comments) const {
    const std::optional<size_t> header = find_header();
    for (size_t i = 0; i < header.value_or(may_be_records() ? 0 : count_); ++i) {
      lines.next();
      if (lines.line().starts_with('#')) comments.skip(lines.line(), lines.number());
    }
    if (!header) return std::nullopt;
    // A name such as "# of items" keeps its mark, unless the header is one of several comments.
    const std::vector<std::string> cells = rough_cells(lines_[*header].text, delimiter_);
    const auto names_key = [&](const auto& names) { return has_names(names, *hints_.column); };
    const bool is_comment = *header > 0 && lines_[*header].text.starts_with("# ");
    return TableStart{delimiter_, hints_.column ? !names_key(cells) ||
                                                      (is_comment && names_key(unmarked(*header)))
                                                : is_comment};
  }

 private:
  std::vector<std::string> unmarked(size_t line) const {
    return rough_cells(without_comment_mark(lines_[line].text), delimiter_);
  }

  // With no header below them, lines that all have a record's width are left to be read as records.
  bool may_be_records() const {
    return hints_.given_columns > 0 &&
           std::ranges::all_of(std::span(lines_).first(count_), [&](const auto& line) {
             return trim_ascii(line.text).empty() ||
                    rough_cells(line.text, delimiter_).size() == hints_.given_columns;
           });
  }

  std::optional<size_t> find_header() const {
    if (hints_.given_columns > 0) return std::nullopt;
    return hints_.column ? header_naming(*hints_.column) : header_by_width();
  }

  std::optional<size_t> header_naming(const std::string& column) const {
    if (has_names(first_row_, column)) return std::nullopt;
    std::optional<size_t> of_other_width;
    for (size_t i = count_; i-- > 0;) {
      const std::vector<std::string> cells = rough_cells(lines_[i].text, delimiter_);
      if (!has_names(cells, column) && !has_names(unmarked(i), column)) continue;
      if (first_row_.empty() || cells.size() == first_row_.size()) return i;
      if (cells.size() > 1 && !of_other_width) of_other_width = i;
    }
    return of_other_width;
  }

  // The last comment with any words, if it has a cell for each of the first row's.
  std::optional<size_t> header_by_width() const {
    if (first_row_.size() == 1) return count_ == 1 ? std::optional<size_t>(0) : std::nullopt;
    for (size_t i = count_; i-- > 0;) {
      const std::string& text = lines_[i].text;
      if (text.find_first_not_of("#-=* \t") == std::string::npos) continue;
      const bool is_sentence = text.find(", ") != std::string::npos && count_ < lines_.size() &&
                               lines_[count_].text.find(", ") == std::string::npos;
      const bool fits = rough_cells(text, delimiter_).size() == first_row_.size() &&
                        filled_cells(text, delimiter_).size() > 1;
      return fits && !is_sentence ? std::optional(i) : std::nullopt;
    }
    return std::nullopt;
  }

  Lines lines_;
  const HeaderHints& hints_;
  size_t count_ = 0;
  char delimiter_ = ',';
  std::vector<std::string> first_row_;  // below the comments
};

}  // namespace

std::optional<char> guess_delimiter(std::string_view line) {
  const auto count = [&](char delimiter) { return count_outside_quotes(line, delimiter); };
  const char most = std::ranges::max(kDelimiters, {}, count);
  return count(most) == 0 ? std::nullopt : std::optional(most);
}

TableStart seek_header(LineReader& lines, const HeaderHints& hints, CommentFilter* comments) {
  std::optional<char> announced;
  if (const Lines first = lines.peek(); !first.empty()) {
    announced = announced_delimiter(first[0].text);
  }
  if (announced) lines.next();
  Lines ahead = lines.peek();
  if (comments != nullptr && !ahead.empty() && ahead[0].text.starts_with('#')) {
    const LeadingComments leading(lines.peek(kMostLeadingComments), hints, announced);
    if (const std::optional<TableStart> start = leading.skip(lines, *comments)) return *start;
    ahead = lines.peek();
  }
  if (ahead.empty()) return {};
  const HeaderSearch search(ahead, announced, hints.prefers_tabs);
  const size_t header = hints.given_columns == 0 ? search.header(hints.column) : 0;
  search.require_one_delimiter(header);
  const char delimiter = search.delimiter(header);
  for (size_t i = 0; i < header; ++i) {
    lines.next();
    if (filled_cells(lines.line(), delimiter).empty()) continue;
    lines.input().note(concat("line ", lines.number(),
                              " is above the header, and is left out: ", quote(lines.line())));
  }
  return {delimiter,
          hints.given_columns == 0 && hints.column &&
              has_marked_name(rough_cells(ahead[header].text, delimiter), *hints.column)};
}

std::vector<std::string> rough_cells(std::string_view line, char delimiter) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line.substr(0, kMiB)) {
    quoted = quoted != (c == '"');
    if (!quoted && c == delimiter) {
      cells.emplace_back();
    } else if (c != '"') {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim_ascii(cell));
  return cells;
}

std::vector<std::vector<std::string>> peek_rows(LineReader& lines, char delimiter) {
  std::vector<std::vector<std::string>> rows;
  for (const LineReader::Line& line : lines.peek())
    rows.push_back(rough_cells(line.text, delimiter));
  return rows;
}

std::vector<size_t> name_columns(std::vector<std::string>& header, uint64_t line) {
  for (std::string& name : header) name = std::string(trim_ascii(name));
  if (header.size() > 1 &&
      std::all_of(header.begin() + 1, header.end(), std::mem_fn(&std::string::empty))) {
    fail_at_line(line, quote(header[0]),
                 " looks like a title, not a header; the first row should name the columns");
  }
  std::set<std::string> seen;
  std::vector<size_t> unnamed;
  for (size_t i = 0; i < header.size(); ++i) {
    if (header[i].empty() && i > 0) unnamed.push_back(i);
    if (header[i].empty()) header[i] = unnamed_column(i);
    if (!seen.insert(header[i]).second) {
      fail_at_line(line, "the header names the column ", quote(header[i]), " twice; rename one");
    }
  }
  return unnamed;
}

}  // namespace blindfetch
