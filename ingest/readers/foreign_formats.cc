#include "ingest/readers/foreign_formats.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr std::string_view kConvertSpreadsheet =
    "convert it with `soffice --headless --convert-to csv FILE`, which takes the first sheet";

struct BinaryFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view advice;
};

constexpr std::array<BinaryFormat, 13> kBinaryFormats{{
    {"PAR1", "a Parquet file",
     R"x(convert it with `duckdb -c "COPY (FROM read_parquet('FILE')) TO 'out.csv'"`)x"},
    {"ARROW1", "an Arrow file",
     R"x(convert it with `python3 -c "import pandas; pandas.read_feather('FILE').to_csv('out.csv', index=False)"`)x"},
    {"Obj\x01", "an Avro file", "convert it with `avro-tools tojson FILE > out.jsonl`"},
    {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an Excel workbook (xls) or another Office document",
     kConvertSpreadsheet},
    {"PGDMP", "a PostgreSQL dump",
     R"(load it with pg_restore, and export a table with `psql --csv -c "TABLE name" > out.csv`)"},
    {"7z\xBC\xAF\x27\x1C", "a 7z archive", "pipe it in with `7z x -so FILE`"},
    {"Rar!\x1A\x07", "a RAR archive", "pipe it in with `unrar p -inul FILE`"},
    {"\x04\x22\x4D\x18", "compressed with lz4", "pipe it in with `lz4 -dc FILE`"},
    {"\x1F\x9D", "compressed with compress (.Z)", "pipe it in with `gzip -dc FILE`"},
    {"LZIP\x01", "compressed with lzip", "pipe it in with `lzip -dc FILE`"},
    {"\x37\x7F\x06\x82", "an SQLite database's log (-wal)", "name the database itself"},
    {"\x37\x7F\x06\x83", "an SQLite database's log (-wal)", "name the database itself"},
    {magic_of(FileKind::kDatabase), "a blindfetch database already", "unpack it, and serve that"},
}};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The rest take a text in lower case, with no space at its start.

bool is_markup(std::string_view text) {
  if (starts_with_any(text, {"<?xml", "<!doctype", "<!--", "<html"})) return true;
  return text.size() > 1 && text[0] == '<' && text[1] >= 'a' && text[1] <= 'z' &&
         (mentions(text, "</") || mentions(text, "/>"));
}

bool is_html(std::string_view text) {
  return mentions(text, "<!doctype html") || mentions(text, "<html") ||
         starts_with_any(text, {"<head>", "<body", "<title>", "<h1>", "<table"});
}

bool is_sql(std::string_view text) {
  const bool has_statement = mentions(text, ";");
  while (starts_with_any(text, {"--", "/*", "# ", "#\n", "#\r", "\\restrict", ";"})) {
    const std::string_view comment = text.substr(0, text.find_first_of("\r\n"));
    if (mentions(comment, "sql dump") || mentions(comment, "database dump") ||
        mentions(comment, "mariadb dump")) {
      return true;
    }
    const size_t end = text.starts_with("/*") ? text.find("*/") : comment.size();
    if (end == std::string_view::npos) return false;
    text = trim_ascii(text.substr(end + (text.starts_with("/*") ? 2 : 0)));
  }
  const std::string_view line = trim_ascii(text.substr(0, text.find_first_of("\r\n")));
  if (starts_with_any(text, {"create table ", "insert into "})) {
    return has_statement || mentions(text, "(");
  }
  return line.ends_with(';') &&
         starts_with_any(line, {"begin;", "begin transaction", "start transaction", "pragma ",
                                "drop table ", "create database ", "create schema ", "lock tables ",
                                "set names ", "set sql_mode", "set statement_timeout",
                                "set foreign_key_checks", "use ", "copy "});
}

}  // namespace

void refuse_binary_format(std::string_view start) {
  // A list's first word may be any of these.
  if (!mentions(start, {"\0", 1}) && is_utf8(start.substr(0, whole_characters(start, kKiB))))
    return;
  for (const auto& [magic, name, advice] : kBinaryFormats) {
    if (start.starts_with(magic)) fail(ErrorKind::kInput, "it is ", name, "; ", advice);
  }
}

void refuse_office_document(std::string_view path) {
  if (path.starts_with("xl/workbook.")) {
    fail(ErrorKind::kInput, "it is an Excel workbook (xlsx); ", kConvertSpreadsheet);
  }
  if (path == "META-INF/manifest.xml") {
    fail(ErrorKind::kInput, "it is an OpenDocument file (ods); ", kConvertSpreadsheet);
  }
  if (path == "word/document.xml") {
    fail(
        ErrorKind::kInput,
        "it is a Word document (docx); convert it with `soffice --headless --convert-to txt FILE`");
  }
}

void refuse_text_format(std::string_view start, std::string_view extension) {
  const auto refuse = [](std::string_view name, std::string_view advice) {
    fail(ErrorKind::kInput, "it is ", name, "; ", advice,
         "; or if its lines are the records, give --format");
  };
  const std::string text = ascii_lower(trim_ascii(start).substr(0, 64 * kKiB));
  if (text.starts_with("%pdf-")) refuse("a PDF document", "get its text with `pdftotext FILE`");
  if (text.starts_with("{\\rtf")) {
    refuse("an RTF document", "convert it with `soffice --headless --convert-to txt FILE`");
  }
  if ((is_markup(text) && is_html(text)) || (extension == ".html" && text.starts_with('<'))) {
    refuse(
        "an HTML page, which a failed download often is",
        R"x(fetch it again with `curl -fL URL`, or convert a table in it with `python3 -c "import pandas; pandas.read_html('FILE')[0].to_csv('out.csv', index=False)"`)x");
  }
  if (is_markup(text) || (extension == ".xml" && text.starts_with('<'))) {
    refuse(
        "XML",
        R"x(convert it with `python3 -c "import pandas; pandas.read_xml('FILE', dtype=str).to_csv('out.csv', index=False)"`)x");
  }
  if (text.starts_with("begin:vcard")) {
    refuse("a vCard file", "list its numbers with `sed -n 's/^[^:]*TEL[^:]*://p' FILE > out.txt`");
  }
  if (text.starts_with("begin:vcalendar")) {
    refuse("an iCalendar file",
           "list its events with `sed -n 's/^SUMMARY[^:]*://p' FILE > out.txt`");
  }
  if (is_sql(text) || (extension == ".sql" && !text.empty())) {
    refuse(
        "an SQL dump",
        R"(load it with `sqlite3 out.sqlite < FILE` and build that, or export a table from its own database, as with `psql --csv -c "TABLE name" > out.csv`)");
  }
  if ((extension == ".yaml" || extension == ".yml") && !text.empty()) {
    refuse("YAML", "convert it with `yq -o json FILE > out.json`");
  }
  if (text.starts_with("version https://git-lfs.")) {
    refuse("a Git LFS pointer, and not the data", "fetch that with `git lfs pull`");
  }
}

}  // namespace blindfetch
