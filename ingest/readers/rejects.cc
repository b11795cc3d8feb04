#include "ingest/readers/rejects.h"

#include <iomanip>

#include "base/file_kind.h"
#include "base/text.h"
#include "ingest/readers/sqlite_import.h"
#include "layouts/table/reader.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

std::string checked_rejects_path(const std::string& path, std::span<const std::string> kept) {
  if (path == "-" || path.empty()) fail(ErrorKind::kInput, "--rejects must name a file");
  const auto refuse = [&](std::string_view what) {
    fail(ErrorKind::kInput, "--rejects names ", printable(path), ", which is ", what,
         "; choose another path");
  };
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (exists && !fs::is_regular_file(path, ignored)) return path;
  const auto resolved = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  };
  for (const std::string& other : kept) {
    if (fs::equivalent(path, other == "-" ? "/dev/stdin" : other, ignored) ||
        resolved(path) == resolved(other)) {
      refuse("a file that this command reads or writes");
    }
  }
  if (!exists || OutputFile::is_written_in_place(path)) return path;
  File existing = File::open(path);
  if (const FileKind kind = kind_of(existing); kind != FileKind::kOther) refuse(name_of(kind));
  std::string start(16, ' ');
  existing.read(writable_bytes_of(start));
  if (looks_like_sqlite(start)) refuse("an SQLite database");
  return path;
}

}  // namespace

RejectsFile::RejectsFile(const std::string& path, std::span<const std::string> kept)
    : extension_(ascii_lower(fs::path(path).extension().string())),
      output_(checked_rejects_path(path, kept)) {}

void RejectsFile::start(const v1::TableLayout& schema, bool is_list) {
  const bool named_tsv = extension_ == ".tsv" || extension_ == ".tab";
  if (schema.record_format() == table::kJson || (is_list && extension_ != ".csv" && !named_tsv)) {
    return;
  }
  delimiter_ = named_tsv || named_as_list(extension_) ? '\t' : ',';
  write_row(std::vector<std::string>(schema.columns().begin(), schema.columns().end()), true);
}

void RejectsFile::write_row(std::span<const std::string> cells, bool is_header) {
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) pending_ += delimiter_;
    // A quoted header tells the reader that quotes between tabs enclose cells.
    const bool is_quoted = (is_header && delimiter_ == '\t') || cell.starts_with('#') ||
                           cell.find_first_of("\",;|\t\r\n") != std::string::npos;
    pending_ += is_quoted ? concat(std::quoted(cell, '"', '"')) : cell;
  }
  pending_ += '\n';
}

void RejectsFile::add(std::span<const std::string> cells) {
  if (delimiter_ == 0) {
    pending_.append(cells[0]).push_back('\n');
  } else {
    write_row(cells, false);
  }
  if (pending_.size() < 64 * kKiB) return;
  output_.file().write(bytes_of(pending_));
  pending_.clear();
}

void RejectsFile::publish() {
  output_.file().write(bytes_of(pending_));
  output_.publish();
}

}  // namespace blindfetch
