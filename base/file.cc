#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <random>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_system(ErrorKind kind, const char* action, const std::string& name) {
  const int code = errno;
  fail(kind, "cannot ", action, " ", name, ": ", system_message(code));
}

// Repeats a read or write until `size` bytes have moved or the file ends. Without a `start`, they
// move at the file's own position.
template <class Call>
size_t transfer(const File& file, std::optional<uint64_t> start, size_t size, const char* action,
                Call call) {
  size_t done = 0;
  while (done < size) {
    const ssize_t moved = call(done);
    if (moved == 0) break;
    if (moved > 0) {
      done += static_cast<size_t>(moved);
    } else if (const int code = errno; code != EINTR) {
      const off_t offset =
          start ? static_cast<off_t>(*start + done) : lseek(file.descriptor(), 0, SEEK_CUR);
      fail(ErrorKind::kUnavailable, "cannot ", action, " ", file.name(),
           offset < 0 ? "" : concat(" at offset ", offset), ": ", system_message(code));
    }
  }
  return done;
}

struct stat status_of(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) {
    fail_system(ErrorKind::kUnavailable, "examine", file.name());
  }
  return status;
}

constexpr std::string_view kDraftStart = ".blindfetch-";
constexpr std::string_view kDraftEnd = ".tmp";

fs::path draft_name(const fs::path& folder) {
  std::random_device random;
  return folder / concat(kDraftStart, std::hex, random(), random(), kDraftEnd);
}

// A draft is an output's temporary file. It is locked for as long as its writer lives, so one that
// can be locked was left by a process that was killed.
void clear_abandoned_drafts(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != end(next);
       next.increment(error)) {
    const std::string name = next->path().filename();
    if (!name.starts_with(kDraftStart) || !name.ends_with(kDraftEnd)) continue;
    const File draft(::open(next->path().c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                     name);
    if (draft.descriptor() >= 0 && flock(draft.descriptor(), LOCK_EX | LOCK_NB) == 0) {
      unlink(next->path().c_str());
    }
  }
}

// Creates a nameless file and returns its descriptor. Where the file system has no nameless files,
// it creates a named one and sets `draft` to its path.
int create_in(const fs::path& folder, mode_t mode, fs::path& draft) {
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (descriptor >= 0) return descriptor;
  draft = draft_name(folder);
  return ::open(draft.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
}

// The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_named(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error)) {
      return std::stoi(path.filename());
    }
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

}  // namespace

File File::open(const fs::path& path) {
  if (path == "-") return {dup(STDIN_FILENO), "standard input"};
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_system(ErrorKind::kInput, "open", path);
  File file(descriptor, path);
  if (S_ISDIR(status_of(file).st_mode)) {
    fail(ErrorKind::kInput, file.name(), " is a folder; name a file");
  }
  return file;
}

File File::temporary(const fs::path& folder) {
  const char* preferred = secure_getenv("TMPDIR");
  const fs::path standard = preferred != nullptr && *preferred != 0 ? preferred : "/tmp";
  const fs::path& where = folder.empty() ? standard : folder;
  const std::string name = "a temporary file in " + where.string();
  fs::path draft;
  const int descriptor = create_in(where, 0600, draft);
  if (descriptor < 0) fail_system(ErrorKind::kInput, "create", name);
  if (!draft.empty()) unlink(draft.c_str());
  return {descriptor, name};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

FileId File::id() const {
  const struct stat status = status_of(*this);
  return {status.st_dev, status.st_ino};
}

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

uint64_t File::size() const { return static_cast<uint64_t>(status_of(*this).st_size); }

// NOLINTNEXTLINE(readability-make-member-function-const): it moves the file's position
size_t File::read(ByteSpan into) {
  return transfer(*this, {}, into.size(), "read", [&](size_t done) {
    return ::read(descriptor_, into.data() + done, into.size() - done);
  });
}

// NOLINTNEXTLINE(readability-make-member-function-const): it moves the file's position
size_t File::read_some(ByteSpan into) {
  return transfer(*this, {}, into.size(), "read", [&](size_t done) {
    return done > 0 ? 0 : ::read(descriptor_, into.data(), into.size());
  });
}

void File::read_at(uint64_t offset, ByteSpan into) const {
  const size_t got = transfer(*this, offset, into.size(), "read", [&](size_t done) {
    return pread(descriptor_, into.data() + done, into.size() - done,
                 static_cast<off_t>(offset + done));
  });
  if (got < into.size()) {
    fail(ErrorKind::kVerification, name_, " is truncated: nothing to read at offset ",
         offset + got);
  }
}

void File::write(ByteView bytes) {
  const size_t put = transfer(*this, {}, bytes.size(), "write", [&](size_t done) {
    return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
  if (put < bytes.size()) fail(ErrorKind::kUnavailable, "cannot write all of ", name_);
}

void File::write_at(uint64_t offset, ByteView bytes) {
  const size_t put = transfer(*this, offset, bytes.size(), "write", [&](size_t done) {
    return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
  if (put < bytes.size()) fail(ErrorKind::kUnavailable, "cannot write all of ", name_);
}

bool OutputFile::is_written_in_place(const fs::path& path) {
  std::error_code ignored;
  return descriptor_named(path) ||
         (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

OutputFile::OutputFile(const fs::path& path) : file_(-1, path) {
  if (path.empty()) fail(ErrorKind::kInput, "the output path is empty");
  std::error_code ignored;
  const fs::file_status existing = fs::status(path, ignored);
  int descriptor = -1;
  if (const std::optional<int> inherited = descriptor_named(path)) {
    // Opened afresh, a file that the shell appends to would be written from its start.
    descriptor = fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
  } else if (is_written_in_place(path)) {
    descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Through a link, the file that it points to is replaced and the link stays.
    path_ = fs::exists(existing) ? fs::canonical(path) : fs::absolute(path);
    clear_abandoned_drafts(folder());
    descriptor = create_in(folder(), 0666, draft_);
    if (descriptor >= 0) flock(descriptor, LOCK_EX);
    if (descriptor >= 0 && fs::exists(existing)) {
      // Copy the owner and mode, as far as this user may, so that whoever could read the old file
      // can read the new one.
      if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
        std::ignore = fchown(descriptor, static_cast<uid_t>(-1), old.st_gid);
        std::ignore = fchown(descriptor, old.st_uid, static_cast<gid_t>(-1));
      }
      fchmod(descriptor, static_cast<mode_t>(existing.permissions()));
    }
  }
  if (descriptor < 0) fail_system(ErrorKind::kInput, "create", path);
  file_ = File(descriptor, path);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::publish(Durability durability) {
  if (path_.empty()) return;
  const auto check = [&](int result) {
    if (result < 0) fail_system(ErrorKind::kUnavailable, "write", file_.name());
    return result;
  };
  if (durability == Durability::kPowerCut) check(fsync(file_.descriptor()));
  if (draft_.empty()) {
    draft_ = draft_name(folder());
    const std::string self = concat("/proc/self/fd/", file_.descriptor());
    check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW));
  }
  check(rename(draft_.c_str(), path_.c_str()));
  draft_.clear();
  flock(file_.descriptor(), LOCK_UN);
  if (durability != Durability::kPowerCut) return;
  // The rename survives a power cut only once its folder is on disk too.
  const File parent(::open(folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder());
  if (parent.descriptor() >= 0) check(fsync(parent.descriptor()));
}

}  // namespace blindfetch
