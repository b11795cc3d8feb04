#include "server/import/table_import.h"

#include <array>

#include "base/text.h"
#include "schemes/layouts/json_key.h"
#include "schemes/layouts/table.h"
#include "server/import/delimited.h"
#include "server/import/header.h"

namespace blindfetch {
namespace {

bool opens_json_object(std::string_view line) {
  line = trim_ascii(line);
  return line.starts_with('{') && trim_ascii(line.substr(1)).starts_with('"');
}

// From the file's name where that is telling, and otherwise from its first line.
std::string infer_format(const TableSource& source, LineReader& lines) {
  const std::string extension =
      ascii_lower(unzipped_name(lines.input().name()).extension().string());
  const std::string first_line = lines.peek().empty() ? "" : lines.peek()[0].text;
  if (extension == ".csv") return "csv";
  if (extension == ".tsv" || extension == ".tab") return "tsv";
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json" ||
      opens_json_object(first_line)) {
    return "jsonl";
  }
  // Free text has commas too, and its first line must not be lost as a header.
  if (source.has_keywords && !source.key) return "list";
  const std::optional<char> delimiter = guess_delimiter(first_line);
  if (delimiter == '\t') return "tsv";
  if (source.key || source.partition) return "csv";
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
  if (!source.key && !source.has_keywords && !lines.peek().empty()) {
    schema.set_key_column(find_json_key(trim_ascii(lines.peek()[0].text), nullptr).member);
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
    if (!key.fault.empty()) fail_at_line(lines.number(), key.fault);
    sink.add(key.text, {&record, 1}, lines.number());
  }
}

void import_delimited(LineReader& lines, const TableSource& source, bool tabs,
                      const RecordSink& sink) {
  DelimitedReader rows(lines, seek_header(lines, tabs, source.key));
  std::vector<std::string> header;
  if (!rows.next(header)) {
    import_list(lines, source, sink);
    return;
  }
  const uint64_t header_line = rows.line();
  const std::vector<size_t> unnamed = name_columns(header, header_line);
  const size_t key =
      source.key ? find_column(header, *source.key, source.has_keywords ? "--keywords" : "the key")
                 : 0;
  start_cells(header, key, source, sink);
  for (std::vector<std::string> cells; rows.next(cells);) {
    if (cells.size() != header.size()) {
      fail_at_line(rows.line(), "it has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
                   ", and the header on line ", header_line, " has ", header.size(),
                   "; check its delimiters and quotes",
                   source.key ? "" : ", or if that line is a title, name a column with --key");
    }
    for (const size_t i : unnamed) {
      if (cells[i].empty()) continue;
      fail_at_line(rows.line(), "column ", i + 1, " holds ", quote(cells[i]),
                   " but has no name on line ", header_line,
                   "; the header should be one row that names every column");
    }
    sink.add(cells[key], cells, rows.line());
  }
}

}  // namespace

void import_table(InputStream& input, const TableSource& source, const RecordSink& sink) {
  for (const auto& column : {source.key, source.partition}) {
    if (column && !is_utf8(*column)) fail(ErrorKind::kInput, quote(*column), " is not UTF-8");
  }
  if (source.partition == "") fail(ErrorKind::kInput, "--partition needs a column's name");
  naming_input(input.name(), [&] {
    LineReader lines(input);
    const std::string format = source.format.empty() ? infer_format(source, lines) : source.format;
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
