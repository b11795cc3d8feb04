#include "ingest/readers/folder_import.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;

[[noreturn]] void unreadable(const fs::path& path, int code) {
  fail(ErrorKind::kInput, "cannot read ", path.string(), ": ", system_message(code));
}

Status status_of(const fs::path& path) {
  Status status{};
  if (lstat(path.c_str(), &status) != 0) unreadable(path, errno);
  return status;
}

// What must stay the same between finding a file and reading its last byte.
struct FileState {
  static FileState of(const Status& status) {
    return {{status.st_dev, status.st_ino},
            status.st_size,
            status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
  }
  bool operator==(const FileState&) const = default;

  FileId id;
  off_t size;
  time_t seconds;
  int64_t nanoseconds;
};

File open_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) unreadable(path, errno);
  return {descriptor, path};
}

ByteSource open_unchanged(const std::string& path, const FileState& found) {
  const auto file = std::make_shared<const File>(open_file(path));
  const auto check = [file, found] {
    if (Status now{}; fstat(file->descriptor(), &now) != 0 || FileState::of(now) != found) {
      fail(ErrorKind::kInput, file->name(), " changed during the build; build again");
    }
  };
  check();
  return {static_cast<uint64_t>(found.size), [file, check](uint64_t offset, ByteSpan into) {
            try {
              file->read_at(offset, into);
            } catch (const Error&) {
              check();
              throw;
            }
            check();
          }};
}

class Walk {
 public:
  Walk(const fs::path& folder, const FolderOptions& options)
      : root_(fs::canonical(folder)), options_(options) {}

  std::vector<files::Source> run() && {
    for (std::vector<std::string> folders{""}; !folders.empty();) {
      const std::string prefix = std::move(folders.back());
      folders.pop_back();
      for (const std::string& name : names_in(prefix)) {
        if (is_left_hidden(name)) {
          options_.on_skip(name, "its name starts with a dot; --hidden takes it");
          continue;
        }
        const Status status = status_of(root_ / name);
        if (!is_utf8(name)) {
          options_.on_skip(name, "its name is not UTF-8");
        } else if (S_ISDIR(status.st_mode)) {
          folders.push_back(name + '/');
        } else if (S_ISLNK(status.st_mode)) {
          add_link(name);
        } else {
          add(name, root_ / name, status);
        }
      }
    }
    return std::move(sources_);
  }

 private:
  // `name` is a path within the folder.
  bool is_left_hidden(const std::string& name) const {
    return !options_.hidden && (name.starts_with('.') || name.find("/.") != std::string::npos);
  }

  std::vector<std::string> names_in(const std::string& prefix) const {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator next(root_ / prefix, error); !error && next != end(next);
         next.increment(error)) {
      names.push_back(prefix + next->path().filename().string());
    }
    if (error) unreadable(root_ / prefix, error.value());
    std::ranges::sort(names);
    return names;
  }

  void add_link(const std::string& name) {
    std::error_code error;
    const fs::path target = fs::canonical(root_ / name, error);
    if (error) {
      options_.on_skip(name, "it is a link to nothing");
    } else if (std::ranges::mismatch(root_, target).in1 != root_.end()) {
      options_.on_skip(name, "it is a link out of the folder");
    } else if (const Status status = status_of(target); S_ISDIR(status.st_mode)) {
      options_.on_skip(name, "it is a link to a folder, whose files keep their own names");
    } else if (is_left_hidden(target.lexically_relative(root_))) {
      options_.on_skip(name, "it is a link to a hidden file; --hidden takes it");
    } else {
      add(name, target, status);
    }
  }

  void add(const std::string& name, const fs::path& path, const Status& status) {
    const FileState found = FileState::of(status);
    if (!S_ISREG(status.st_mode)) {
      options_.on_skip(name, "it is not a regular file");
    } else if (found.id == options_.output) {
      options_.on_skip(name, "it is the database being built");
    } else if (const auto reason =
                   options_.secrets.reason_against(open_file(path), options_.hidden)) {
      options_.on_skip(name, *reason);
    } else {
      sources_.push_back({name, static_cast<uint64_t>(found.size),
                          [path = path.string(), found] { return open_unchanged(path, found); }});
    }
  }

  fs::path root_;
  const FolderOptions& options_;
  std::vector<files::Source> sources_;
};

}  // namespace

std::vector<files::Source> find_files(const fs::path& folder, const FolderOptions& options) {
  return Walk(folder, options).run();
}

}  // namespace blindfetch
