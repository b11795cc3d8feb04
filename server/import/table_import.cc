#include "server/import/table_import.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "schemes/layouts/json_key.h"
#include "schemes/layouts/table.h"
#include "server/import/delimited.h"

namespace blindfetch {
namespace {

// From the file's name where that is telling, and otherwise from its first line.
std::string infer_format(const TableSource& source, std::string_view first_line) {
  const std::string& extension = source.extension;
  if (extension == ".csv") return "csv";
  if (extension == ".tsv" || extension == ".tab") return "tsv";
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json" ||
      trim_ascii(first_line).starts_with(R"({")")) {
    return "jsonl";
  }
  const std::optional<char> delimiter = guess_delimiter(first_line);
  if (delimiter == '\t') return "tsv";
  if (source.key) return "csv";
  // A comma in a list of names or passwords separates nothing.
  const bool named_as_list = extension == ".txt" || extension == ".lst" || extension == ".list";
  return delimiter && !named_as_list ? "csv" : "list";
}

v1::TableLayout one_column(const std::string& name) {
  v1::TableLayout schema;
  schema.set_record_format(std::string(table::kCells));
  schema.add_columns(name);
  schema.set_key_column(name);
  return schema;
}

v1::TableLayout import_list(LineReader& lines, const TableSource& source, table::Builder& builder) {
  while (lines.next_filled()) {
    builder.add(lines.line(), std::array{std::string(lines.line())}, lines.number());
  }
  return one_column(source.key.value_or("key"));
}

v1::TableLayout import_json(LineReader& lines, const TableSource& source, table::Builder& builder) {
  std::optional<std::string> member = source.key;
  while (lines.next_filled()) {
    const std::string record(trim_ascii(lines.line()));
    const JsonKey key = find_json_key(record, member ? &*member : nullptr);
    if (!key.fault.empty()) fail_at_line(lines.number(), key.fault);
    member = key.member;
    builder.add(key.text, {&record, 1}, lines.number());
  }
  v1::TableLayout schema;
  schema.set_record_format(std::string(table::kJson));
  schema.set_key_column(member.value_or("key"));
  return schema;
}

// Trims the names, and gives one to each column that has none. Returns those columns, but for the
// first, where data frames write their index.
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
    if (header[i].empty()) header[i] = concat("column ", i + 1);
    if (!seen.insert(header[i]).second) {
      fail_at_line(line, "the header names the column ", quote(header[i]), " twice; rename one");
    }
  }
  return unnamed;
}

// An exact match, or else the only one that differs in case alone.
size_t find_column(const std::vector<std::string>& header, const std::string& wanted) {
  auto found = std::ranges::find(header, trim_ascii(wanted));
  const auto fold = find_key_format("caseless")->normalize;
  const auto alike = [&](const std::string& name) { return fold(name) == fold(wanted); };
  if (found == header.end() && std::ranges::count_if(header, alike) == 1) {
    found = std::ranges::find_if(header, alike);
  }
  if (found == header.end()) {
    const std::span shown = std::span(header).first(std::min<size_t>(header.size(), 30));
    std::vector<std::string> names;
    for (const std::string& name : shown) names.push_back(quote(name));
    fail(ErrorKind::kInput, "there is no column ", quote(wanted), " for the key; the header has ",
         join(names), shown.size() < header.size() ? ", ..." : "");
  }
  return static_cast<size_t>(found - header.begin());
}

char choose_delimiter(LineReader& lines, bool tabs) {
  if (!lines.next_filled()) return ',';
  // Spreadsheets announce their delimiter on a line of its own.
  if (lines.line().size() == 5 && lines.line().starts_with("sep=")) return lines.line()[4];
  lines.put_back();
  return tabs && lines.line().find('\t') != std::string_view::npos
             ? '\t'
             : guess_delimiter(lines.line()).value_or(tabs ? '\t' : ',');
}

v1::TableLayout import_delimited(LineReader& lines, const TableSource& source, bool tabs,
                                 table::Builder& builder) {
  DelimitedReader rows(lines, choose_delimiter(lines, tabs));
  std::vector<std::string> header;
  if (!rows.next(header)) return one_column(source.key.value_or("key"));
  const uint64_t header_line = rows.line();
  const std::vector<size_t> unnamed = name_columns(header, header_line);
  const size_t key = source.key ? find_column(header, *source.key) : 0;
  for (std::vector<std::string> cells; rows.next(cells);) {
    if (cells.size() != header.size()) {
      fail_at_line(rows.line(), "it has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
                   ", and the header on line ", header_line, " has ", header.size(),
                   "; check its delimiters and quotes, and that the first row names the columns");
    }
    for (const size_t i : unnamed) {
      if (cells[i].empty()) continue;
      fail_at_line(rows.line(), "column ", i + 1, " holds ", quote(cells[i]),
                   " but has no name on line ", header_line,
                   "; the header should be one row that names every column");
    }
    builder.add(cells[key], cells, rows.line());
  }
  v1::TableLayout schema = one_column(header[key]);
  schema.mutable_columns()->Assign(header.begin(), header.end());
  return schema;
}

}  // namespace

v1::TableLayout import_table(InputStream& input, const TableSource& source,
                             table::Builder& builder) {
  if (source.key && !is_utf8(*source.key)) fail(ErrorKind::kInput, "--key is not UTF-8");
  LineReader lines(input);
  const bool filled = lines.next_filled();
  const std::string format =
      source.format.empty() ? infer_format(source, filled ? lines.line() : "") : source.format;
  if (filled) lines.put_back();
  if (format == "list") return import_list(lines, source, builder);
  if (format == "jsonl") return import_json(lines, source, builder);
  return import_delimited(lines, source, format == "tsv", builder);
}

}  // namespace blindfetch
