#include "ingest/readers/sqlite_database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>

#include "base/input/line_reader.h"
#include "base/text.h"

namespace blindfetch {

namespace fs = std::filesystem;

SqliteDatabase::SqliteDatabase(InputStream& input, const fs::path& scratch_folder)
    : connection_(nullptr, sqlite3_close_v2) {
  constexpr size_t kReadVersion = 19;  // the byte of the header that is 2 in WAL mode
  const bool uses_log = input.start().size() > kReadVersion && input.start()[kReadVersion] == 2;
  const std::optional<File> file = input.take_plain_file();
  std::error_code error;
  // Standard input, too, may be a file that has a log beside it.
  const fs::path path =
      file ? fs::canonical(concat("/proc/self/fd/", file->descriptor()), error) : fs::path();
  if (path.empty()) {
    if (uses_log) {
      input.note(
          "this copy of the database lacks any rows that were still in its -wal file; to be sure "
          "of "
          "them, name the database itself, or copy it with VACUUM INTO");
    }
    open_copy(input, file ? &*file : nullptr, scratch_folder);
    return;
  }
  // Where there is no log, SQLite would create one and leave it, or fail in a read-only folder.
  const bool lacks_log = uses_log && !fs::exists(path.string() + "-wal", error);
  if (lacks_log) {
    unlocked_path_ = path;
    written_at_ = fs::last_write_time(path, error);
  }
  open(path, lacks_log);
}

// SQLite opens files only by name, so the copy has one until it is open. It is named and locked as
// an output's temporary file is, so the next output in its folder clears one that was abandoned.
void SqliteDatabase::open_copy(InputStream& input, const File* file, const fs::path& folder) {
  std::error_code ignored;
  const fs::path where = folder.empty() ? fs::temp_directory_path(ignored) : folder;
  std::string name = fs::absolute(where / ".blindfetch-XXXXXX.tmp").string();
  File copy(mkostemps(name.data(), 4, O_CLOEXEC), "a temporary file in " + where.string());
  if (copy.descriptor() < 0) {
    fail(ErrorKind::kInput, "cannot create ", copy.name(), ": ", system_message(errno));
  }
  const auto remove = [](const std::string* path) { unlink(path->c_str()); };
  const std::unique_ptr<const std::string, decltype(remove)> removal(&name, remove);
  flock(copy.descriptor(), LOCK_EX);
  Bytes piece(256 * kKiB);
  if (file == nullptr) {
    while (const size_t size = input.read(piece)) copy.write(ByteView(piece).first(size));
  }
  for (uint64_t offset = 0; file != nullptr && offset < file->size(); offset += piece.size()) {
    piece.resize(std::min<uint64_t>(piece.size(), file->size() - offset));
    file->read_at(offset, piece);
    copy.write(piece);
  }
  open(name, true);
}

void SqliteDatabase::open(const fs::path& path, bool is_immutable) {
  std::string uri = "file://";
  for (const char c : path.string()) {
    uri += c == '/' ? "/" : concat('%', to_hex(bytes_of(std::string_view(&c, 1))));
  }
  if (is_immutable) uri += "?immutable=1";
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK) refuse();
  sqlite3_busy_timeout(opened, 5000);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, static_cast<int>(kMaxLineBytes));
  // The file may be anyone's, and its views are code.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
}

SqliteDatabase::Statement SqliteDatabase::prepare(const std::string& sql, bool is_typed) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_DQS_DML, is_typed ? 0 : 1, nullptr);
  const char* rest = sql.c_str();
  const auto compile_next = [&] {
    sqlite3_stmt* compiled = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), rest, -1, &compiled, &rest) != SQLITE_OK) refuse();
    return Statement(compiled, sqlite3_finalize);
  };
  Statement statement = compile_next();
  if (!statement || sqlite3_stmt_readonly(statement.get()) == 0 ||
      sqlite3_column_count(statement.get()) == 0 ||
      sqlite3_bind_parameter_count(statement.get()) > 0 || compile_next()) {
    fail(ErrorKind::kInput, "--query must be one SELECT with no parameters, and ", quote(sql),
         " is not");
  }
  return statement;
}

bool SqliteDatabase::step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  if (status == SQLITE_ROW) return true;
  if (std::error_code ignored;
      !unlocked_path_.empty() && fs::last_write_time(unlocked_path_, ignored) != written_at_) {
    fail(ErrorKind::kUnavailable, "the SQLite database changed while it was read; try again");
  }
  if (status != SQLITE_DONE) refuse();
  return false;
}

void SqliteDatabase::refuse() const {
  const int code = sqlite3_errcode(connection_.get());
  fail(code == SQLITE_BUSY ? ErrorKind::kUnavailable : ErrorKind::kInput,
       "SQLite says: ", printable(sqlite3_errmsg(connection_.get())),
       code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? "; copy it again" : "");
}

}  // namespace blindfetch
