#include "server/source.h"

#include <sys/stat.h>

#include <utility>

#include "base/text.h"
#include "ingest/safeguards.h"

namespace blindfetch {

Source::Source(const std::string& path, const BuildOptions& options)
    : path_(path), options_(options), loaded_(stamp()) {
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

std::optional<Source::Stamp> Source::stamp() const {
  struct stat status{};
  if (path_ == "-" || stat(path_.c_str(), &status) != 0) return std::nullopt;
  return Stamp{{status.st_dev, status.st_ino},
               status.st_size,
               (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec};
}

std::shared_ptr<const Database> Source::load(std::ostream& notices) {
  std::optional<Input> first = std::exchange(opened_, std::nullopt);
  if (!first) loaded_ = stamp();
  if (built_) {
    auto database = std::make_shared<const Database>(first && first->file ? std::move(*first->file)
                                                                          : File::open(path_));
    if (options_.batch && *options_.batch != database->manifest().batch().keys()) {
      notices << printable(path_.string()) << " is already built, so --batch " << *options_.batch
              << " does not apply to it; give that to `blindfetch-server build`\n";
    }
    return database;
  }
  File built = File::temporary();
  Input input = first ? std::move(*first) : Input::open(path_);
  const std::string input_name = input.name();
  require_records(build_database(std::move(input), options_, {built}, notices), input_name,
                  options_);
  return std::make_shared<const Database>(std::move(built));
}

bool Source::has_changed() {
  const std::optional<Stamp> now = stamp();
  return std::exchange(seen_, now) == now && built_ && now != loaded_;
}

}  // namespace blindfetch
