#include "ingest/update.h"

#include <algorithm>

#include "ingest/updates/updater.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

// Every look-up scans the delta too, so it may be only this part of its base, past a harmless size.
constexpr uint64_t kLeastBaseToDelta = 8;
constexpr uint64_t kHarmlessDeltaBytes = kMiB;

// Every update writes the whole delta again, and `hybrid` serves one only up to twice this size.
constexpr uint64_t kMostDeltaBytes = 32 * kMiB;

// Writing less than this takes no time either way.
constexpr uint64_t kLeastBytesBeforeCompaction = 64 * kKiB;

std::unique_ptr<Updater> make_updater(const Snapshot& earlier, BuildOptions options,
                                      const Destination& output) {
  const v1::Manifest& manifest = earlier.base->manifest();
  open_layout(manifest);
  open_layout(earlier.top().manifest());
  if (!find_layout_kind(manifest)->has_deltas) {
    fail(ErrorKind::kInput, "only a table, hashes or a sorted database can be updated, and this ",
         "one's layout is ", manifest.layout(), "; build it again");
  }
  if (manifest.key_format() == kWordFormat) {
    fail(ErrorKind::kInput, "a table of keywords has no key to update by; build it again");
  }
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  if (manifest.has_batch()) options.batch = manifest.batch().keys();
  return (manifest.has_hashes() ? make_hashes_updater : make_table_updater)(earlier, options,
                                                                            output.scratch_folder);
}

Updated write_whole(Updater& updater, const Snapshot& earlier, const Destination& output) {
  DatabaseWriter writer(output.file, output.scratch_folder,
                        earlier.base->manifest().batch().keys());
  return updater.write_whole(writer);
}

// Returns the next delta's totals, before its own changes are counted in.
v1::Delta next_delta(const Snapshot& earlier) {
  const v1::Manifest whole = earlier.manifest();
  v1::Delta delta = earlier.top().manifest().delta();
  delta.set_base_version(earlier.base->manifest().version());
  delta.set_record_count(whole.record_count());
  delta.set_key_count(whole.table().key_count());
  delta.set_updates(delta.updates() + 1);
  if (earlier.delta) {
    delta.set_earlier_bytes(delta.earlier_bytes() + data_bytes(earlier.delta->manifest()));
  }
  return delta;
}

bool fits_a_delta(const Snapshot& earlier, uint64_t change_bytes) {
  const uint64_t pending = earlier.delta ? database_bytes(earlier.delta->manifest()) : 0;
  return pending + change_bytes <=
         std::clamp(database_bytes(earlier.base->manifest()) / kLeastBaseToDelta,
                    kHarmlessDeltaBytes, kMostDeltaBytes);
}

}  // namespace

Updated update_database(const Snapshot& earlier, const Changes& changes, BuildOptions options,
                        const Destination& output, std::ostream& notices) {
  if (changes.deletes) options.secret_paths.push_back(*changes.deletes);  // no place for rejects
  const std::unique_ptr<Updater> updater = make_updater(earlier, std::move(options), output);
  if (!changes.upserts && !changes.deletes) {
    fail(ErrorKind::kInput, "give --upsert, --delete or both");
  }
  if (changes.upserts == "-" && changes.deletes == "-") {
    fail(ErrorKind::kInput, "only one of --upsert and --delete can be standard input");
  }
  const uint64_t change_bytes = updater->read(changes, notices);
  if (changes.as_delta && fits_a_delta(earlier, change_bytes)) {
    DatabaseWriter writer(output.file, output.scratch_folder);
    if (std::optional<Updated> updated = updater->write_delta(next_delta(earlier), writer)) {
      return std::move(*updated);
    }
  }
  return write_whole(*updater, earlier, output);
}

v1::Manifest compact_database(const Snapshot& earlier, BuildOptions options,
                              const Destination& output) {
  return write_whole(*make_updater(earlier, std::move(options), output), earlier, output).manifest;
}

// Whatever updates follow, this writes at most about twice as much as the best choice would have.
bool is_due_for_compaction(const Snapshot& snapshot) {
  if (!snapshot.delta) return false;
  const v1::Manifest& delta = snapshot.delta->manifest();
  return delta.delta().earlier_bytes() + data_bytes(delta) >=
         std::max(kLeastBytesBeforeCompaction, data_bytes(snapshot.base->manifest()));
}

}  // namespace blindfetch
