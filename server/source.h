// A path that is being served, and the versions of it that come and go.
#pragma once

#include <optional>

#include "host/storage/database.h"
#include "ingest/build.h"

namespace blindfetch {

// A path given to `serve`: either a database file, or an input from which one is built.
class Source {
 public:
  // Opens the path at once, so that a mistake throws before any long work.
  Source(const std::string& path, const BuildOptions& options);

  // Returns the name by which clients ask for the database.
  const std::string& name() const { return name_; }

  // Returns whether the path is a database file, and not an input to build.
  bool is_built() const { return built_; }

  // These return what the constructor was given.
  const std::filesystem::path& path() const { return path_; }
  const BuildOptions& options() const { return options_; }

  // Returns false for standard input and pipes, which can be read only once.
  bool can_reload() const;

  // Returns the database that the path holds now. An input is built into a temporary file, and the
  // build's warnings go to `notices`. Throws if the path cannot be read or built.
  std::shared_ptr<const Database> load(std::ostream& notices);

  // Returns whether a database file has changed since `load`, and then stayed the same since the
  // last call. It is always false for an input, since a half-written one looks whole.
  bool has_changed();

 private:
  struct Stamp {
    bool operator==(const Stamp&) const = default;

    FileId id;
    int64_t size;
    int64_t nanoseconds;  // of its last change, which unlike its modification time cannot be set
  };

  std::optional<Stamp> stamp() const;

  std::filesystem::path path_;
  BuildOptions options_;
  std::optional<Stamp> loaded_;
  std::optional<Stamp> seen_;
  std::optional<Input> opened_;  // until the first `load`
  std::string name_;
  bool built_;
};

}  // namespace blindfetch
