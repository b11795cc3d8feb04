// A user's SQLite database, opened so that reading it changes nothing.
#pragma once

#include <memory>

#include "base/input/input_stream.h"

struct sqlite3;       // NOLINT(readability-identifier-naming): SQLite's name
struct sqlite3_stmt;  // NOLINT(readability-identifier-naming): SQLite's name

namespace blindfetch {

// A read-only connection. Its functions throw kInput with SQLite's own words, or kUnavailable if a
// writer keeps the database locked.
class SqliteDatabase {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  // Opens the input's file where it is, so that the rows in its write-ahead log are read too. One
  // that is packed or piped is first copied into `scratch_folder`.
  SqliteDatabase(InputStream& input, const std::filesystem::path& scratch_folder);

  // Compiles `sql`, which must be one statement that gives rows and writes nothing. If `is_typed`,
  // a name in double quotes must exist, where SQLite would take it for a string.
  Statement prepare(const std::string& sql, bool is_typed = false);

  // Moves a statement to its next row. Returns false at the end.
  bool step(const Statement& statement);

 private:
  void open(const std::filesystem::path& path, bool is_immutable);
  void open_copy(InputStream& input, const File* file, const std::filesystem::path& folder);
  [[noreturn]] void refuse() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  // Of a file that is read without locks, and so must not change.
  std::filesystem::path unlocked_path_;
  std::filesystem::file_time_type written_at_;
};

}  // namespace blindfetch
