#include "host/storage/base_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

void flush_to_disk(const File& file) {
  if (file.descriptor() < 0 || fsync(file.descriptor()) == 0) return;
  const int code = errno;
  fail(ErrorKind::kUnavailable, "cannot write ", file.name(), ": ", system_message(code));
}

}  // namespace

std::filesystem::path without_links(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? std::filesystem::absolute(path) : std::move(real);
}

std::filesystem::path base_path(const std::filesystem::path& path, std::string_view version) {
  return concat(without_links(path).string(), '.', short_version(version), ".base");
}

bool is_named_as_base(const std::filesystem::path& path) {
  const std::string tag = path.stem().extension();
  return path.extension() == ".base" && tag.size() == 13 && from_hex(tag.substr(1));
}

void link_as_base(const std::filesystem::path& path, const Database& database) {
  const std::filesystem::path name = base_path(path, database.manifest().version());
  flush_to_disk(database.file());  // it may be a fresh copy
  unlink(name.c_str());            // from an update that was killed
  const std::string self = concat("/proc/self/fd/", database.file().descriptor());
  if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    const int code = errno;
    const bool is_refused = code == EPERM || code == EOPNOTSUPP;
    fail(is_refused ? ErrorKind::kInput : ErrorKind::kUnavailable, "cannot create ", name.string(),
         ": ", system_message(code),
         is_refused ? "; --delta needs hard links, and a file that is yours or writable" : "");
  }
  const std::filesystem::path folder = name.parent_path();
  flush_to_disk(File(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder));
}

std::vector<std::filesystem::path> bases_beside(const std::filesystem::path& path) {
  const std::filesystem::path own = without_links(path);
  std::vector<std::filesystem::path> bases;
  std::error_code error;
  for (std::filesystem::directory_iterator next(own.parent_path(), error);
       !error && next != end(next); next.increment(error)) {
    const std::filesystem::path& found = next->path();
    if (is_named_as_base(found) && found.stem().stem() == own.filename()) bases.push_back(found);
  }
  return bases;
}

void remove_other_bases(const std::filesystem::path& path, const v1::Manifest& current) {
  const std::filesystem::path kept =
      current.has_delta() ? base_path(path, current.delta().base_version()) : "";
  for (const std::filesystem::path& base : bases_beside(path)) {
    if (base != kept) unlink(base.c_str());
  }
}

}  // namespace blindfetch
