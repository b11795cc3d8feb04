// The commands that work on one database file.
#include "server/commands.h"

#include <sys/file.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "host/database.h"
#include "schemes/scheme_server.h"
#include "schemes/summary.h"

namespace blindfetch {
namespace {

// As a server would describe it, with every scheme that can serve it, among two parties where it
// takes several.
Summary describe(const std::string& path, const v1::Manifest& manifest) {
  open_layout(manifest);
  v1::Database description;
  description.set_name(Input::open(path).database_name());
  *description.mutable_manifest() = manifest;
  for (const ServerScheme& scheme : server_schemes()) {
    try {
      *description.add_offers() = scheme.offer(manifest, {.party = 1, .parties = 2});
    } catch (const Error& error) {
      std::cerr << printable(error.what()) << '\n';
    }
  }
  return Summary::of(description);
}

// Writers of one database take turns, or an update would undo what came while it ran. The lock is
// on the file, so one that was replaced meanwhile is opened again.
File open_locked(const std::string& path) {
  for (;;) {
    File file = File::open(path);
    if (path == "-" || OutputFile::is_written_in_place(path))
      fail(ErrorKind::kInput, "DB must name a regular file");
    if (flock(file.descriptor(), LOCK_EX) != 0) {
      fail(ErrorKind::kUnavailable, "cannot lock ", path, ": ", system_message(errno));
    }
    if (File::open(path).id() == file.id()) return file;
  }
}

}  // namespace

void build_command(const std::string& input, const std::string& output,
                   const BuildOptions& options) {
  Input source = Input::open(input);
  std::error_code ignored;
  if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, ignored)) {
    fail(ErrorKind::kInput, "-o names the input itself; choose another path");
  }
  if (output == "-" || OutputFile::is_written_in_place(output)) {
    fail(ErrorKind::kInput, "-o must name a regular file, not a folder, pipe or device");
  }
  OutputFile database(output);
  const v1::Manifest manifest = build_database(
      std::move(source), options, {database.file(), database.folder(), output}, std::cerr);
  std::optional<File> turn;
  if (std::filesystem::exists(output, ignored)) turn = open_locked(output);
  database.publish();
  std::cout << describe(output, manifest).text();
}

void update_command(const std::string& path, const Changes& changes, const BuildOptions& options) {
  File locked = open_locked(path);
  const FileId id = locked.id();
  const Database earlier(std::move(locked));
  OutputFile database(path);
  const auto [manifest, keys] =
      update_table(earlier, changes, options, {database.file(), database.folder()}, std::cerr);
  if (File::open(path).id() != id) {
    fail(ErrorKind::kUnavailable, path,
         " was replaced during the update, and is left so; run it again");
  }
  database.publish();
  std::cout << "keys: " << keys.added << " added, " << keys.replaced << " replaced, "
            << keys.removed << " deleted, " << keys.absent << " to delete were not there\n"
            << describe(path, manifest).text();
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
