// `blindfetch-server update`, `compact` and `renew`.
#include <iostream>

#include "base/text.h"
#include "cli/server/commands.h"
#include "cli/server/replacing.h"
#include "ingest/hidden_records.h"
#include "ingest/safeguards.h"

namespace blindfetch {
namespace {

Snapshot locked_snapshot(const std::string& path) {
  return Snapshot::with_base(path, std::make_shared<const Database>(open_locked(path)));
}

// Returns what to print.
std::string compact(const std::string& path, const Snapshot& earlier, const BuildOptions& options,
                    const HeadTerms& terms) {
  OutputFile output(path);
  compact_database(earlier, options, {output.file(), output.folder()});
  return publish(output, path, options, terms, &earlier);
}

void compact_if_due(const std::string& path, const BuildOptions& options, const HeadTerms& terms) {
  const Snapshot earlier = locked_snapshot(path);
  if (!is_due_for_compaction(earlier)) return;
  const std::string report = compact(path, earlier, options, terms);
  std::cout << "compacted, since that is now cheaper than more deltas\n" << report;
}

// A command that is run every day must keep the signature alive, even while it has nothing to do.
std::string renew_unchanged(const std::string& path, const Snapshot& snapshot,
                            const BuildOptions& options, const HeadTerms& terms) {
  return options.signing_key ? renew(path, snapshot, *options.signing_key, terms) : "";
}

void apply_changes(const std::string& path, const Changes& changes, const BuildOptions& options,
                   const HeadTerms& terms) {
  const Snapshot earlier = locked_snapshot(path);
  OutputFile output(path);
  const auto [manifest, keys, is_written] =
      update_database(earlier, changes, options, {output.file(), output.folder()}, std::cerr);
  const bool is_delta = manifest.has_delta();
  require_like(earlier.manifest(),
               is_delta ? with_delta(earlier.base->manifest(), manifest) : manifest, path, options);
  const std::string report =
      is_written ? publish(output, path, options, terms, &earlier)
                 : concat("nothing has changed: version ", to_hex(bytes_of(manifest.version())),
                          '\n', renew_unchanged(path, earlier, options, terms));
  std::cout << "keys: " << keys.added << " added, " << keys.replaced << " replaced, "
            << keys.removed << " deleted, " << keys.absent << " to delete were not there\n";
  if (changes.as_delta && is_written && !is_delta) {
    std::cout << (changes_protection(earlier, options)
                      ? "compacted, since the base has another key or is not hidden\n"
                      : "compacted, since that is cheaper than a delta of these changes\n");
  }
  std::cout << report << std::flush;
}

}  // namespace

// A delta is published before the compaction that it makes due, so that clients need not wait for
// that. If the compaction is then cut short, the next update starts with it, and so every party
// compacts at the same version.
void update_command(const std::string& path, const Changes& changes, const BuildOptions& options,
                    const HeadTerms& terms) {
  Changes now = changes;
  try {
    if (changes.as_delta) compact_if_due(path, options, terms);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    now.as_delta = false;  // the records break a limit together, which these changes may mend
  }
  apply_changes(path, now, options, terms);
  try {
    if (changes.as_delta) compact_if_due(path, options, terms);
  } catch (const Error& error) {
    fail(error.kind(), "the update is in place, but compacting failed: ", error.what());
  }
  remove_unused_bases(path);
}

void compact_command(const std::string& path, const BuildOptions& options, const HeadTerms& terms) {
  if (const Snapshot earlier = locked_snapshot(path);
      earlier.delta || changes_protection(earlier, options)) {
    std::cout << compact(path, earlier, options, terms);
  } else {
    if (options.hiding_secret) require_secret_of(earlier, options.hiding_secret.get());
    const std::string renewal = renew_unchanged(path, earlier, options, terms);
    std::cout << printable(path) << " has no delta, and is left as it is\n" << renewal;
  }
  remove_unused_bases(path);
}

void renew_command(const std::string& path, const ed25519::SigningKey& key,
                   const HeadTerms& terms) {
  const std::string report = renew(path, locked_snapshot(path), key, terms);
  std::cout << printable(path) << " is renewed\n" << report;
}

}  // namespace blindfetch
