// A path that is being served, and the versions of it that come and go.
#pragma once

#include <optional>

#include "host/storage/snapshot.h"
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
  Snapshot load(std::ostream& notices);

  // Returns whether a database file or its base has changed since `load`, and then either is a
  // whole new file or has stayed the same since the last call. It is always false for an input,
  // since a half-written one looks whole.
  bool has_changed();

  // Returns whether the renewal beside a database file has changed since the last call.
  bool has_new_renewal();

 private:
  struct Stamp {
    bool operator==(const Stamp&) const = default;

    FileId id;
    int64_t size;
    int64_t modified;  // in nanoseconds
    int64_t changed;   // which unlike that cannot be set
    uint64_t links;
  };

  // Those of the path and of its base, each if there is such a file.
  using Stamps = std::array<std::optional<Stamp>, 2>;

  static std::optional<Stamp> stamp_of(const std::filesystem::path& path);
  Snapshot open_built(File file);

  std::filesystem::path path_;
  std::filesystem::path base_path_;  // empty unless the path held a delta when it was last loaded
  BuildOptions options_;
  Stamps loaded_;
  Stamps seen_;
  std::optional<Stamp> renewal_;
  std::optional<Input> opened_;  // until the first `load`
  std::string name_;
  bool built_;
};

}  // namespace blindfetch
