#include "ingest/readers/table_import.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ingest/readers/comments.h"
#include "ingest/readers/copy_import.h"
#include "ingest/readers/first_row.h"
#include "ingest/readers/header.h"
#include "ingest/readers/json_records.h"

namespace blindfetch {
namespace {

// Passes over what may be comments, since their commas say nothing of the records.
std::string first_record_line(LineReader& lines, const TableSource& source) {
  std::vector<LineReader::Line> ahead = lines.peek();
  if (ahead.empty()) return "";
  if (!source.has_comments) return ahead[0].text;
  if (ahead[0].text.starts_with('#')) ahead = lines.peek(kMostLeadingComments);
  const auto first = std::ranges::find_if(ahead, [&](const LineReader::Line& line) {
    return !trim_ascii(line.text).empty() && !looks_like_comment(line.text) &&
           (!line.text.starts_with('#') || !excludes_hash_mark(source));
  });
  if (first == ahead.end()) return ahead[0].text;
  return std::string(source.key_format == "domain" ? without_trailing_comment(first->text)
                                                   : std::string_view(first->text));
}

bool opens_json_object(std::string_view line) {
  line = trim_ascii(line);
  return line.starts_with('{') && trim_ascii(line.substr(1)).starts_with('"');
}

// From the file's name where that is telling, and otherwise from its first line.
std::string infer_format(const TableSource& source, LineReader& lines) {
  const std::string extension = ascii_lower(lines.input().inner_name().extension().string());
  const std::string first_line = first_record_line(lines, source);
  if (extension == ".csv") return "csv";
  if (extension == ".tsv" || extension == ".tab") return "tsv";
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json" ||
      opens_json_object(first_line)) {
    return "jsonl";
  }
  // Free text has commas too, and its first line must not be lost as a header.
  const bool has_cells = !source.columns.empty() || source.quoting;
  if (source.has_keywords && !source.key && !has_cells) return "list";
  const std::optional<char> delimiter = guess_delimiter(first_line);
  if (delimiter == '\t') return "tsv";
  if (source.key || source.partition || has_cells) return "csv";
  // A comma in a list of names or passwords separates nothing.
  return delimiter && !named_as_list(extension) ? "csv" : "list";
}

void import_list(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  start_list(source.key.value_or("key"), source, sink);
  CommentFilter comments(source);
  const bool has_domains = source.key_format == "domain";
  while (lines.next_filled()) {
    if (comments.skips_key(lines.line(), lines.number())) continue;
    const std::string key(has_domains ? without_trailing_comment(lines.line()) : lines.line());
    sink.add(key, {&key, 1}, lines.number());
  }
  comments.note(lines.input());
}

void import_json_lines(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  JsonRecords records(source, sink);
  CommentFilter comments(source);
  while (lines.next_filled()) {
    const std::string record(trim_ascii(lines.line()));
    if (source.has_comments && record.starts_with('#')) {
      comments.skip(record, lines.number());
    } else if (const std::string fault = records.add(record, lines.number()); !fault.empty()) {
      lines.reject(lines.number(), fault);
    }
  }
  records.finish();
  comments.note(lines.input());
}

// Empty if the file is.
std::vector<std::string> read_header(LineReader& lines, DelimitedReader& rows,
                                     const TableStart& start, const TableSource& source) {
  const char delimiter = start.delimiter;
  std::vector<std::string> header;
  if (!source.columns.empty()) {
    // A file that has this very header after all is read as any other.
    const auto fold = [](std::string_view name) {
      return ascii_lower(trim_ascii(without_comment_mark(name)));
    };
    if (const auto ahead = peek_rows(lines, delimiter);
        !ahead.empty() && std::ranges::equal(ahead[0], source.columns, {}, fold, fold)) {
      rows.next(header);
    }
    return source.columns;
  }
  if (!rows.next(header)) return {};
  lines.require_all_before(rows.line());  // or a record would be taken for the header
  if (start.drops_comment_mark) {
    // The first cell's quotes, if it has any, come after the mark and so were taken for text.
    std::string_view name = trim_ascii(without_comment_mark(header[0]));
    if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
      name = name.substr(1, name.size() - 2);
    }
    header[0] = std::string(name);
  }
  for (std::string& name : header) name = std::string(trim_ascii(name));
  const std::optional<std::string> value =
      source.key ? std::nullopt : find_value(header, peek_rows(lines, delimiter));
  if (value) {
    fail_at_line(rows.line(), quote(*value),
                 " looks like data, not a column's name; if the file has no header, name its "
                 "columns with --columns A,B, and if this is one, name a column with ",
                 source.has_keywords ? "--keywords" : "--key");
  }
  return header;
}

void import_delimited(LineReader& lines, const TableSource& source, bool tabs,
                      const RecordSink& sink) {
  const bool has_header = source.columns.empty();
  CommentFilter comments(source);
  const TableStart start = seek_header(lines, {tabs, source.columns.size(), source.key},
                                       source.has_comments ? &comments : nullptr);
  // A stream's records come as they are, and --format says that the user knows.
  const bool may_be_copy =
      start.delimiter == '\t' && source.format.empty() && !source.lines.pass_over;
  if (may_be_copy) {
    for (const LineReader::Line& line : lines.peek()) {
      refuse_copy_text(rough_cells(line.text, '\t'), line.number);
    }
  }
  DelimitedReader rows(lines, start.delimiter, source.quoting);
  std::vector<std::string> header = read_header(lines, rows, start, source);
  if (header.empty()) {
    comments.note(lines.input());
    import_list(lines, source, sink);
    return;
  }
  const uint64_t header_line = std::max<uint64_t>(rows.line(), 1);
  const std::vector<size_t> unnamed = name_columns(header, header_line);
  const KeyColumns key = start_cells(header, source, sink);
  if (source.has_comments) {
    rows.skip_comments([&](std::span<const std::string> cells) {
      return comments.skips_row(lines.line(), lines.number(), cells, key);
    });
  }
  rows.require_width(
      header.size(),
      concat(has_header ? concat("the header on line ", header_line) : "--columns", " has ",
             header.size(), "; check its delimiters and quotes",
             source.key || !has_header ? ""
                                       : ", or if that line is a title, name a column with --key"),
      !unnamed.empty() && unnamed.back() + 1 == header.size());
  for (std::vector<std::string> cells; rows.next(cells);) {
    if (may_be_copy) refuse_copy_text(cells, rows.line());
    const auto filled = std::ranges::find_if(unnamed, [&](size_t i) { return !cells[i].empty(); });
    if (filled == unnamed.end()) {
      sink.add(key.text(cells), cells, rows.line());
      continue;
    }
    lines.reject(rows.line(), concat("column ", *filled + 1, " holds ", quote(cells[*filled]),
                                     " but has no name on line ", header_line,
                                     "; the header should be one row that names every column"));
  }
  comments.note(lines.input());
}

}  // namespace

std::vector<std::string> table_format_names() {
  return {"csv", "tsv", "jsonl", "list", "json", "map", "hosts", "adblock", "copy"};
}

bool named_as_list(std::string_view extension) {
  return extension == ".txt" || extension == ".lst" || extension == ".list";
}

void require_valid(const TableSource& source) {
  for (const auto& column : {source.key, source.partition}) {
    if (column && !is_utf8(*column)) fail(ErrorKind::kInput, quote(*column), " is not UTF-8");
  }
  if (!std::ranges::all_of(source.columns, is_utf8))
    fail(ErrorKind::kInput, "--columns is not UTF-8");
  if (source.partition == "") fail(ErrorKind::kInput, "--partition needs a column's name");
}

void require_options_fit(std::string_view format, const TableSource& source) {
  if (format == "csv" || format == "tsv") return;
  if (source.quoting || (!source.columns.empty() && format != "copy")) {
    fail(ErrorKind::kInput, "--columns and --quoting apply to CSV and TSV, and this is ", format);
  }
}

void import_text(InputStream& input, const std::string& format, const TableSource& source,
                 const RecordSink& sink) {
  LineReader lines(input, source.lines);
  const std::string chosen = format.empty() ? infer_format(source, lines) : format;
  require_options_fit(chosen, source);
  if (chosen == "list") {
    import_list(lines, source, sink);
  } else if (chosen == "jsonl") {
    import_json_lines(lines, source, sink);
  } else if (chosen == "csv" || chosen == "tsv") {
    import_delimited(lines, source, chosen == "tsv", sink);
  } else {
    fail(ErrorKind::kInput, "the format ", quote(chosen), " cannot be read here");
  }
}

void import_table(InputStream& input, const TableSource& source, const RecordSink& sink) {
  require_valid(source);
  naming_input(input.name(), [&] { import_text(input, source.format, source, sink); });
}

}  // namespace blindfetch
