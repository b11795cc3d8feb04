#include "ingest/readers/copy_import.h"

#include <algorithm>
#include <charconv>

#include "base/plural.h"
#include "base/text.h"
#include "ingest/readers/columns.h"
#include "ingest/readers/header.h"

namespace blindfetch {
namespace {

constexpr std::string_view kCopyNull = "\\N";

// Takes what follows a backslash off the start of `rest`, and returns the byte that it stands for.
char take_copy_escape(std::string_view& rest) {
  const bool is_hex = rest[0] == 'x';
  const std::string_view digits = rest.substr(is_hex ? 1 : 0, is_hex ? 2 : 3);
  unsigned code = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
  if (error == std::errc()) {
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    return static_cast<char>(code);
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  const size_t known = std::string_view("bfnrtv").find(letter);
  return known == std::string_view::npos ? letter : "\b\f\n\r\t\v"[known];
}

std::vector<std::string> copy_cells(const LineReader& lines) {
  std::vector<std::string> cells(1);
  for (std::string_view rest = lines.line(); !rest.empty();) {
    if (cells.back().empty() && rest.starts_with(kCopyNull) &&
        (rest.size() == 2 || rest[2] == '\t')) {
      rest.remove_prefix(kCopyNull.size());
      continue;
    }
    const char byte = rest[0];
    rest.remove_prefix(1);
    if (byte == '\t') {
      if (cells.size() == kMaxColumns) {
        fail_at_line(lines.number(), "it has more than ", kMaxColumns, " cells");
      }
      cells.emplace_back();
    } else if (byte != '\\') {
      cells.back() += byte;
    } else if (rest.empty()) {
      fail_at_line(lines.number(), "it ends in a backslash; write a line end in a cell as \\n");
    } else {
      cells.back() += take_copy_escape(rest);
    }
  }
  if (!std::ranges::all_of(cells, is_utf8)) {
    fail_at_line(lines.number(), "its escapes give text that is not valid UTF-8");
  }
  return cells;
}

}  // namespace

void refuse_copy_text(std::span<const std::string> cells, uint64_t line) {
  if (std::ranges::count(cells, kCopyNull) == 0) return;
  fail_at_line(line, "it has \\N, which is NULL in PostgreSQL's COPY text; give --format copy to ",
               "read it so, or --format tsv to keep every backslash");
}

void import_copy(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  std::vector<std::string> header = source.columns;
  if (header.empty() && source.key && lines.next_filled()) header = copy_cells(lines);
  if (header.empty()) {
    fail(ErrorKind::kInput, "COPY's text seldom has a header, so name its columns with --columns ",
         "A,B; if it has one, name a column with --key");
  }
  name_columns(header, std::max<uint64_t>(lines.number(), 1));
  const KeyColumns key = start_cells(header, source, sink);
  while (lines.next()) {
    if (lines.line().empty()) continue;
    if (lines.line() == "\\.") {
      if (lines.next_filled()) fail_at_line(lines.number(), "it follows \\., which ends the rows");
      return;
    }
    const std::vector<std::string> cells = copy_cells(lines);
    if (cells.size() != header.size()) {
      fail_at_line(lines.number(), "it has ", counted(cells.size(), "cell"), ", and there are ",
                   header.size(), " columns");
    }
    sink.add(key.text(cells), cells, lines.number());
  }
}

}  // namespace blindfetch
