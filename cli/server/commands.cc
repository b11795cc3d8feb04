// The commands that work on one database file.
#include "cli/server/commands.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/file_kind.h"
#include "base/text.h"
#include "cli/common/summary.h"
#include "cli/server/build_report.h"
#include "host/storage/database.h"
#include "ingest/safeguards.h"
#include "layouts/registry.h"
#include "planner/batches.h"
#include "schemes/api/scheme_server.h"
#include "schemes/batch/server.h"
#include "server/cache_folder.h"

namespace blindfetch {
namespace {

// Describes a database as a server would, with every scheme that can serve it. A scheme of several
// parties is given two.
Summary describe(const std::string& path, const v1::Manifest& manifest) {
  open_layout(manifest);
  v1::Database description;
  description.set_name(Input::open(path).database_name());
  *description.mutable_manifest() = manifest;
  const SchemeOptions options{.party = 1, .parties = 2};
  for (const ServerScheme& scheme : server_schemes()) {
    try {
      *description.add_offers() = scheme.offer(manifest, options);
    } catch (const Error& error) {
      std::cerr << printable(error.what()) << '\n';
    }
  }
  Summary summary = Summary::of(description);
  for (SchemeLine& line : summary.lines) {
    const ServerScheme& scheme = server_scheme_named(line.scheme);
    if (!manifest.has_batch() || !batch::serves_batches(scheme)) continue;
    try {
      line.batch = weigh_batches(scheme, description, options);
    } catch (const Error& error) {
      line.batch_refusal = error.what();
    }
  }
  return summary;
}

// Writers of one database take turns, or an update would undo what came while it ran. The lock is
// on the file, so one that was replaced meanwhile is opened again.
File open_locked(const std::string& path) {
  if (path == "-" || OutputFile::is_written_in_place(path)) {
    fail(ErrorKind::kInput, "DB must name a regular file");
  }
  for (;;) {
    // NFS locks only what is open for writing. A file that is read-only can still be replaced.
    File file(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
    if (file.descriptor() < 0) file = File::open(path);
    // Where there are no locks, an update still sees whether the file was replaced meanwhile.
    if (flock(file.descriptor(), LOCK_EX) != 0 && errno != EBADF && errno != ENOLCK &&
        errno != EOPNOTSUPP && errno != ENOSYS) {
      fail(ErrorKind::kUnavailable, "cannot lock ", path, ": ", system_message(errno));
    }
    if (File::open(path).id() == file.id()) return file;
  }
}

// Returns nothing under --force, or if the file is empty or so damaged that it must be built again.
std::optional<v1::Manifest> manifest_at(const std::string& path, const BuildOptions& options) {
  File file = File::open(path);
  if (file.size() == 0 || options.force) return std::nullopt;
  try {
    return Database(std::move(file)).manifest();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kVerification) throw;
    return std::nullopt;
  }
}

// Returns what to print of it. The caches go first, since a server may start on the new version's
// at once.
std::string publish(OutputFile& output, const std::string& path) {
  const Database built(File(dup(output.file().descriptor()), path));
  open_layout(built.manifest());
  std::string report = build_report(path, built);
  std::set<std::string> versions{built.manifest().version()};
  for (const auto& [value, part] : built.partitions()) versions.insert(part->manifest().version());
  remove_other_caches(cache_folder_beside(path), Input{path, File(-1, path)}.database_name(),
                      versions);
  output.publish();
  return report;
}

}  // namespace

void build_command(const std::string& input, const std::string& output,
                   const BuildOptions& options) {
  Input source = Input::open(input);
  const std::string input_name = source.name();
  if (output == "-" || OutputFile::is_written_in_place(output)) {
    fail(ErrorKind::kInput, "-o must name a regular file, not a folder, pipe or device");
  }
  require_distinct(output, input);
  for (const std::string& other : options.more_inputs) require_distinct(output, other);
  if (options.rejects) require_distinct(*options.rejects, output);
  require_replaceable(output, FileKind::kDatabase);
  OutputFile database(output);
  const v1::Manifest manifest =
      build_database(std::move(source), options, {database.file(), database.folder()}, std::cerr);
  require_records(manifest, input_name, options);
  std::optional<File> locked;
  if (std::error_code ignored; std::filesystem::exists(output, ignored)) {
    locked = open_locked(output);
    require_replaceable(output, FileKind::kDatabase);
    if (const auto earlier = manifest_at(output, options)) {
      require_like(*earlier, manifest, output, options);
    }
  }
  std::cout << publish(database, output);
}

void update_command(const std::string& path, const Changes& changes, const BuildOptions& options) {
  File locked = open_locked(path);
  const FileId id = locked.id();
  const Database earlier(std::move(locked));
  OutputFile database(path);
  const auto [manifest, keys] =
      update_table(earlier, changes, options, {database.file(), database.folder()}, std::cerr);
  require_like(earlier.manifest(), manifest, path, options);
  if (File::open(path).id() != id) {
    fail(ErrorKind::kUnavailable, path,
         " was replaced during the update, and is left so; run it again");
  }
  const std::string report = publish(database, path);
  std::cout << "keys: " << keys.added << " added, " << keys.replaced << " replaced, "
            << keys.removed << " deleted, " << keys.absent << " to delete were not there\n"
            << report;
}

void inspect_command(const std::string& path, bool json) {
  const Database database(File::open(path));
  const Summary description = describe(path, database.manifest());
  if (!json) {
    std::cout << description.text();
    return;
  }
  nlohmann::ordered_json summary = description.json();
  summary["format_version"] = file_format::kVersion;
  summary["file_bytes"] = database.file_bytes();
  std::cout << json_line(summary);
}

void verify_command(const std::string& path) {
  const Database database(File::open(path));
  open_layout(database.manifest())->set_catalog(database.catalog().all());
  database.verify();
  std::cout << printable(path) << " is intact: version "
            << to_hex(bytes_of(database.manifest().version())) << '\n';
}

}  // namespace blindfetch
