#include "ingest/readers/table_import.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ingest/readers/first_row.h"
#include "ingest/readers/header.h"
#include "layouts/keys/json_key.h"
#include "layouts/table/reader.h"

namespace blindfetch {
namespace {

std::string peek_line(LineReader& lines) {
  std::vector<LineReader::Line> ahead = lines.peek();
  return ahead.empty() ? "" : std::move(ahead[0].text);
}

bool opens_json_object(std::string_view line) {
  line = trim_ascii(line);
  return line.starts_with('{') && trim_ascii(line.substr(1)).starts_with('"');
}

// From the file's name where that is telling, and otherwise from its first line.
std::string infer_format(const TableSource& source, LineReader& lines) {
  const std::string extension =
      ascii_lower(unzipped_name(lines.input().name()).extension().string());
  const std::string first_line = peek_line(lines);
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
  const bool named_as_list = extension == ".txt" || extension == ".lst" || extension == ".list";
  return delimiter && !named_as_list ? "csv" : "list";
}

void start_cells(std::span<const std::string> header, size_t key, const TableSource& source,
                 const RecordSink& sink) {
  v1::TableLayout schema;
  schema.set_record_format(std::string(table::kCells));
  schema.mutable_columns()->Assign(header.begin(), header.end());
  schema.set_key_column(header[key]);
  if (source.partition) {
    schema.set_partition_column(header[find_column(header, *source.partition, "--partition")]);
  }
  sink.start(schema);
}

void import_list(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  start_cells(std::array{source.key.value_or("key")}, 0, source, sink);
  while (lines.next_filled()) {
    sink.add(lines.line(), std::array{std::string(lines.line())}, lines.number());
  }
}

void import_json(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  v1::TableLayout schema;
  schema.set_record_format(std::string(table::kJson));
  schema.set_key_column(source.key.value_or("key"));
  schema.set_partition_column(source.partition.value_or(""));
  if (const std::string first = peek_line(lines);
      !source.key && !source.has_keywords && !first.empty()) {
    schema.set_key_column(find_json_key(trim_ascii(first), nullptr).member);
  }
  sink.start(schema);
  while (lines.next_filled()) {
    const std::string record(trim_ascii(lines.line()));
    JsonKey key;
    if (source.has_keywords) {
      key.fault = find_json_texts(record, &schema.key_column()).fault;
    } else {
      key = find_json_key(record, &schema.key_column());
    }
    if (key.fault.empty()) {
      sink.add(key.text, {&record, 1}, lines.number());
    } else {
      lines.reject(lines.number(), key.fault);
    }
  }
}

// Empty if the file is.
std::vector<std::string> read_header(LineReader& lines, DelimitedReader& rows, char delimiter,
                                     const TableSource& source) {
  std::vector<std::string> header;
  if (!source.columns.empty()) {
    // A file that has this very header after all is read as any other.
    const auto fold = [](std::string_view name) { return ascii_lower(trim_ascii(name)); };
    if (const auto ahead = peek_rows(lines, delimiter);
        !ahead.empty() && std::ranges::equal(ahead[0], source.columns, {}, fold, fold)) {
      rows.next(header);
    }
    return source.columns;
  }
  if (!rows.next(header)) return {};
  lines.require_all_before(rows.line());  // or a record would be taken for the header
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
  const char delimiter = seek_header(lines, {tabs, has_header, source.key});
  DelimitedReader rows(lines, delimiter, source.quoting);
  std::vector<std::string> header = read_header(lines, rows, delimiter, source);
  if (header.empty()) {
    import_list(lines, source, sink);
    return;
  }
  const uint64_t header_line = std::max<uint64_t>(rows.line(), 1);
  const std::vector<size_t> unnamed = name_columns(header, header_line);
  const size_t key =
      source.key ? find_column(header, *source.key, source.has_keywords ? "--keywords" : "the key")
                 : 0;
  start_cells(header, key, source, sink);
  rows.require_width(
      header.size(),
      concat(has_header ? concat("the header on line ", header_line) : "--columns", " has ",
             header.size(), "; check its delimiters and quotes",
             source.key || !has_header ? ""
                                       : ", or if that line is a title, name a column with --key"));
  for (std::vector<std::string> cells; rows.next(cells);) {
    const auto filled = std::ranges::find_if(unnamed, [&](size_t i) { return !cells[i].empty(); });
    if (filled == unnamed.end()) {
      sink.add(cells[key], cells, rows.line());
      continue;
    }
    lines.reject(rows.line(), concat("column ", *filled + 1, " holds ", quote(cells[*filled]),
                                     " but has no name on line ", header_line,
                                     "; the header should be one row that names every column"));
  }
}

}  // namespace

std::vector<std::string> table_format_names() { return {"csv", "tsv", "jsonl", "list"}; }

void import_table(InputStream& input, const TableSource& source, const RecordSink& sink) {
  for (const auto& column : {source.key, source.partition}) {
    if (column && !is_utf8(*column)) fail(ErrorKind::kInput, quote(*column), " is not UTF-8");
  }
  if (!std::ranges::all_of(source.columns, is_utf8))
    fail(ErrorKind::kInput, "--columns is not UTF-8");
  if (source.partition == "") fail(ErrorKind::kInput, "--partition needs a column's name");
  naming_input(input.name(), [&] {
    LineReader lines(input, source.lines);
    const std::string format = source.format.empty() ? infer_format(source, lines) : source.format;
    if (format != "csv" && format != "tsv" && (!source.columns.empty() || source.quoting)) {
      fail(ErrorKind::kInput, "--columns and --quoting apply to CSV and TSV, and this is ", format);
    }
    if (format == "list") {
      import_list(lines, source, sink);
    } else if (format == "jsonl") {
      import_json(lines, source, sink);
    } else {
      import_delimited(lines, source, format == "tsv", sink);
    }
  });
}

}  // namespace blindfetch
