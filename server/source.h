// A path that is being served, and the versions of it that come and go.
#pragma once

#include <optional>

#include "host/storage/database.h"
#include "ingest/build.h"

namespace blindfetch {

class Source {
 public:
  // Opens the path at once, so that a slip shows before any long work.
  Source(const std::string& path, const BuildOptions& options);

  const std::string& name() const { return name_; }
  // Whether it is a database file, and not an input to build.
  bool is_built() const { return built_; }
  const std::filesystem::path& path() const { return path_; }
  const BuildOptions& options() const { return options_; }
  // Standard input and pipes can be read only once.
  bool can_reload() const;

  // What the path holds now, built if it must be.
  std::shared_ptr<const Database> load(std::ostream& notices);

  // Whether a database file has changed since `load`, and then stayed the same since the last call.
  // Never for an input, since a half-written one looks whole.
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
