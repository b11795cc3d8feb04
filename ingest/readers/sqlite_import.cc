#include "ingest/readers/sqlite_import.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <set>

#include "base/text.h"
#include "ingest/readers/columns.h"
#include "ingest/readers/sqlite_database.h"

namespace blindfetch {
namespace {

// A whole number has no ".0" and no exponent, since it is often a key that was stored as REAL.
std::string decimal_of(double number) {
  const bool is_ordinary = number == 0 || (std::abs(number) >= 1e-6 && std::abs(number) < 1e21);
  std::array<char, 64> digits{};
  const auto format = is_ordinary ? std::chars_format::fixed : std::chars_format::scientific;
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), number, format).ptr};
}

std::string sqlite_cell(sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_NULL) return "";
  if (type == SQLITE_FLOAT) return decimal_of(sqlite3_column_double(row, column));
  const void* start =
      type == SQLITE_BLOB ? sqlite3_column_blob(row, column) : sqlite3_column_text(row, column);
  const ByteView bytes(static_cast<const uint8_t*>(start),
                       static_cast<size_t>(sqlite3_column_bytes(row, column)));
  return type == SQLITE_BLOB ? to_hex(bytes) : std::string(text_of(bytes));
}

std::string choose_table(SqliteDatabase& database, const std::optional<std::string>& wanted) {
  // This leaves out the tables in which a full-text index keeps its data.
  const auto listing = database.prepare(
      R"(SELECT name, type = 'view' FROM pragma_table_list WHERE schema = 'main'
         AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name)");
  std::vector<std::string> tables;
  std::vector<std::string> shown;
  while (database.step(listing)) {
    std::string name = sqlite_cell(listing.get(), 0);
    if (wanted && ascii_lower(name) == ascii_lower(*wanted)) return name;
    if (shown.size() <= 30) shown.push_back(shown.size() < 30 ? quote(name) : "...");
    if (sqlite3_column_int(listing.get(), 1) == 0) tables.push_back(std::move(name));
  }
  if (shown.empty()) fail(ErrorKind::kInput, "it is an SQLite database with no table");
  if (wanted)
    fail(ErrorKind::kInput, "there is no table ", quote(*wanted), "; it has ", join(shown));
  if (tables.size() != 1) {
    fail(ErrorKind::kInput, "it is an SQLite database; choose one of ", join(shown),
         " with --table, or give --query");
  }
  return tables[0];
}

std::vector<std::string> sqlite_columns(sqlite3_stmt* statement) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    const char* given = sqlite3_column_name(statement, i);
    if (given == nullptr) throw std::bad_alloc();
    const std::string name = *given == 0 ? unnamed_column(names.size()) : given;
    if (!is_utf8(name)) fail(ErrorKind::kInput, "the column ", quote(name), " is not UTF-8");
    if (!seen.insert(name).second) {
      fail(ErrorKind::kInput, "two columns are named ", quote(name), "; rename one with AS");
    }
    names.push_back(name);
  }
  return names;
}

}  // namespace

bool looks_like_sqlite(std::string_view start) {
  return start.starts_with(std::string_view("SQLite format 3\0", 16));
}

void import_sqlite(InputStream& input, const TableSource& source, const RecordSink& sink) {
  SqliteDatabase database(input, source.scratch_folder);
  const auto rows =
      source.sql_query
          ? database.prepare(*source.sql_query, true)
          : database.prepare(concat(
                "SELECT * FROM ", std::quoted(choose_table(database, source.sql_table), '"', '"')));
  const std::vector<std::string> columns = sqlite_columns(rows.get());
  if (sink.describe) sink.describe({.unit = "row"});
  const KeyColumns key = start_cells(columns, source, sink, "");
  std::vector<std::string> cells(columns.size());
  for (uint64_t row = 1; database.step(rows); ++row) {
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i] = sqlite_cell(rows.get(), static_cast<int>(i));
      if (is_utf8(cells[i])) continue;
      fail(ErrorKind::kInput, "row ", row, ": ", quote(cells[i]), " in the column ",
           quote(columns[i]), " is not valid UTF-8; mend it, or select its hex() with --query");
    }
    sink.add(key.text(cells), cells, row);
  }
}

}  // namespace blindfetch
