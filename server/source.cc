#include "server/source.h"

#include <sys/stat.h>

#include <utility>

#include "base/text.h"
#include "host/storage/base_file.h"
#include "host/storage/head_file.h"
#include "ingest/safeguards.h"

namespace blindfetch {

Source::Source(const std::string& path, const BuildOptions& options)
    : path_(path), options_(options), loaded_{stamp_of(path)} {
  Input input = Input::open(path);
  name_ = input.database_name();
  // A database with a damaged start must not be mistaken for text.
  const bool named_so = !options.any() && (path_.extension() == ".bfdb" ||
                                           (path_.extension() == ".db" && !input.is_sqlite()));
  built_ = input.file && (named_so || Database::looks_like_one(*input.file));
  opened_ = std::move(input);
}

bool Source::can_reload() const {
  std::error_code ignored;
  return path_ != "-" && !std::filesystem::is_other(path_, ignored);
}

std::optional<Source::Stamp> Source::stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (path == "-" || stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  };
  return Stamp{{status.st_dev, status.st_ino},
               status.st_size,
               nanoseconds(status.st_mtim),
               nanoseconds(status.st_ctim),
               status.st_nlink};
}

// The base is watched even if it fails to open, since a copy may bring it after its delta.
Snapshot Source::open_built(File file) {
  base_path_.clear();
  loaded_[1].reset();
  const auto top = std::make_shared<const Database>(std::move(file));
  if (top->manifest().has_delta()) {
    base_path_ = base_path(path_, top->manifest().delta().base_version());
    loaded_[1] = stamp_of(base_path_);
  }
  try {
    return Snapshot::with_base(path_, top);
  } catch (const Error&) {
    if (path_ == "-" || File::open(path_).id() == top->file().id()) throw;
  }
  loaded_[0] = stamp_of(path_);  // it was compacted meanwhile
  return open_built(File::open(path_));
}

Snapshot Source::load(std::ostream& notices) {
  std::optional<Input> first = std::exchange(opened_, std::nullopt);
  if (!first) loaded_[0] = stamp_of(path_);
  if (built_) {
    Snapshot snapshot =
        open_built(first && first->file ? std::move(*first->file) : File::open(path_));
    if (options_.batch && *options_.batch != snapshot.base->manifest().batch().keys()) {
      notices << printable(path_.string()) << " is already built, so --batch " << *options_.batch
              << " does not apply to it; give that to `blindfetch-server build`\n";
    }
    return snapshot;
  }
  File built = File::temporary();
  Input input = first ? std::move(*first) : Input::open(path_);
  const std::string input_name = input.name();
  require_records(build_database(std::move(input), options_, {built}, notices), input_name,
                  options_);
  return {std::make_shared<const Database>(std::move(built))};
}

bool Source::has_new_renewal() {
  const std::optional<Stamp> now = built_ ? stamp_of(renewal_path(path_)) : std::nullopt;
  return std::exchange(renewal_, now) != now;
}

bool Source::has_changed() {
  if (!built_) return false;
  const Stamps now{stamp_of(path_), stamp_of(base_path_)};
  const bool is_steady = std::exchange(seen_, now) == now;
  const std::optional<Stamp>& file = now[0];
  std::optional<Stamp>& loaded = loaded_[0];
  const bool is_same_file = file && loaded && file->id == loaded->id;
  // The first delta gives the file a second name, which changes nothing in it.
  if (is_same_file && file->links != loaded->links && file->modified == loaded->modified) {
    loaded = file;
  }
  if (now == loaded_) return false;
  if (is_steady || is_same_file) return is_steady;
  try {
    Snapshot::open(path_);
    return true;
  } catch (const Error&) {
    return false;  // it may be half copied
  }
}

}  // namespace blindfetch
