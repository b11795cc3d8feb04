// `blindfetch-server update` and `compact`.
#include <iostream>

#include "base/text.h"
#include "cli/server/commands.h"
#include "cli/server/replacing.h"
#include "ingest/safeguards.h"

namespace blindfetch {
namespace {

Snapshot locked_snapshot(const std::string& path) {
  return Snapshot::with_base(path, std::make_shared<const Database>(open_locked(path)));
}

// Returns what to print, or nothing if there is no delta that `is_wanted` accepts.
std::optional<std::string> compact(const std::string& path, const BuildOptions& options,
                                   const std::function<bool(const Snapshot&)>& is_wanted) {
  const Snapshot earlier = locked_snapshot(path);
  if (!earlier.delta || !is_wanted(earlier)) return std::nullopt;
  OutputFile output(path);
  compact_database(earlier, options, {output.file(), output.folder()});
  return publish(output, path, &earlier);
}

void compact_if_due(const std::string& path, const BuildOptions& options) {
  if (const auto report = compact(path, options, is_due_for_compaction)) {
    std::cout << "compacted, since that is now cheaper than more deltas\n" << *report;
  }
}

void apply_changes(const std::string& path, const Changes& changes, const BuildOptions& options) {
  const Snapshot earlier = locked_snapshot(path);
  OutputFile output(path);
  const auto [manifest, keys, is_written] =
      update_database(earlier, changes, options, {output.file(), output.folder()}, std::cerr);
  const bool is_delta = manifest.has_delta();
  require_like(earlier.manifest(),
               is_delta ? with_delta(earlier.base->manifest(), manifest) : manifest, path, options);
  const std::string report = is_written ? publish(output, path, &earlier)
                                        : concat("nothing has changed: version ",
                                                 to_hex(bytes_of(manifest.version())), '\n');
  std::cout << "keys: " << keys.added << " added, " << keys.replaced << " replaced, "
            << keys.removed << " deleted, " << keys.absent << " to delete were not there\n";
  if (changes.as_delta && is_written && !is_delta) {
    std::cout << "compacted, since that is cheaper than a delta of these changes\n";
  }
  std::cout << report << std::flush;
}

}  // namespace

// A delta is published before the compaction that it makes due, so that clients need not wait for
// that. If the compaction is then cut short, the next update starts with it, and so every party
// compacts at the same version.
void update_command(const std::string& path, const Changes& changes, const BuildOptions& options) {
  Changes now = changes;
  try {
    if (changes.as_delta) compact_if_due(path, options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    now.as_delta = false;  // the records break a limit together, which these changes may mend
  }
  apply_changes(path, now, options);
  try {
    if (changes.as_delta) compact_if_due(path, options);
  } catch (const Error& error) {
    fail(error.kind(), "the update is in place, but compacting failed: ", error.what());
  }
  remove_unused_bases(path);
}

void compact_command(const std::string& path, const BuildOptions& options) {
  std::cout << compact(path, options, [](const Snapshot& /*any*/) {
                 return true;
               }).value_or(printable(path) + " has no delta, and is left as it is\n");
  remove_unused_bases(path);
}

}  // namespace blindfetch
