#include "ingest/update.h"

#include <algorithm>

#include "base/text.h"
#include "host/storage/head_file.h"
#include "ingest/hidden_records.h"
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

// An entry of hidden records takes up to about this many times the bytes of the plain ones.
constexpr uint64_t kHiddenGrowth = 4;

void require_updatable(const Snapshot& earlier, const BuildOptions& options) {
  const v1::Manifest& manifest = earlier.base->manifest();
  open_layout(manifest);
  open_layout(earlier.top().manifest());
  const LayoutKind& kind = *find_layout_kind(manifest);
  if (!kind.has_deltas) {
    fail(ErrorKind::kInput, "only a table, hashes or a sorted database can be updated, and this ",
         "one's layout is ", manifest.layout(), "; build it again");
  }
  if (manifest.key_format() == kWordFormat) {
    fail(ErrorKind::kInput, "a table of keywords has no key to update by; build it again");
  }
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  if (manifest.has_signing() && !options.signing_key) {
    fail(ErrorKind::kInput, earlier.top().file().name(), " is signed; give its key with --sign");
  }
  if (manifest.has_signing() && !options.force &&
      text_of(options.signing_key->public_key()) != manifest.signing().public_key()) {
    fail(ErrorKind::kInput, earlier.top().file().name(),
         " would be signed with another key; if that is meant, give --force");
  }
  require_own_head(earlier);
  if (!options.hiding_secret) return;
  require_hideable(kind);
  table::require_slot_size(options.for_table({}));
}

using WriteNext = std::function<Updated(Updater&, const BuildOptions&, const Destination&)>;

// Has `write` write the next version in the plain form, and then hides that if it is to be hidden.
Updated write_next(const Snapshot& earlier, BuildOptions options, const Destination& output,
                   const WriteNext& write) {
  require_updatable(earlier, options);
  const v1::Manifest& manifest = earlier.base->manifest();
  if (manifest.has_batch()) options.batch = manifest.batch().keys();
  const Snapshot plain = plain_form(earlier, options.hiding_secret.get());
  const BuildOptions settings = options.hiding_secret ? for_plain_form(options) : options;
  const std::unique_ptr<Updater> updater =
      (manifest.has_hashes() ? make_hashes_updater : make_table_updater)(plain, settings,
                                                                         output.scratch_folder);
  if (!options.hiding_secret) return write(*updater, settings, output);
  File file = File::temporary(output.scratch_folder);
  Updated updated = write(*updater, settings, {file, output.scratch_folder});
  if (updated.is_written) {
    updated.manifest = write_hidden(Database(std::move(file)), options, output);
  } else {
    updated.manifest = earlier.top().manifest();
  }
  return updated;
}

Updated write_whole(Updater& updater, const BuildOptions& options, const Destination& output) {
  DatabaseWriter writer(output.file, output.scratch_folder, options.batch.value_or(0),
                        options.signing_key);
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
  if (earlier.base->manifest().has_hiding()) change_bytes *= kHiddenGrowth;
  return pending + change_bytes <=
         std::clamp(database_bytes(earlier.base->manifest()) / kLeastBaseToDelta,
                    kHarmlessDeltaBytes, kMostDeltaBytes);
}

}  // namespace

Updated update_database(const Snapshot& earlier, const Changes& changes, BuildOptions options,
                        const Destination& output, std::ostream& notices) {
  if (changes.deletes) options.secret_paths.push_back(*changes.deletes);  // no place for rejects
  if (!changes.upserts && !changes.deletes) {
    fail(ErrorKind::kInput, "give --upsert, --delete or both");
  }
  if (changes.upserts == "-" && changes.deletes == "-") {
    fail(ErrorKind::kInput, "only one of --upsert and --delete can be standard input");
  }
  const bool may_be_delta = changes.as_delta && !changes_protection(earlier, options);
  const auto write = [&](Updater& updater, const BuildOptions& settings, const Destination& to) {
    const uint64_t change_bytes = updater.read(changes, notices);
    if (may_be_delta && fits_a_delta(earlier, change_bytes)) {
      DatabaseWriter writer(to.file, to.scratch_folder, 0, settings.signing_key);
      if (std::optional<Updated> updated = updater.write_delta(next_delta(earlier), writer)) {
        return std::move(*updated);
      }
    }
    return write_whole(updater, settings, to);
  };
  return write_next(earlier, std::move(options), output, write);
}

v1::Manifest compact_database(const Snapshot& earlier, BuildOptions options,
                              const Destination& output) {
  return write_next(earlier, std::move(options), output, write_whole).manifest;
}

bool changes_protection(const Snapshot& earlier, const BuildOptions& options) {
  const v1::Manifest& manifest = earlier.base->manifest();
  return (options.hiding_secret && !manifest.has_hiding()) ||
         (options.signing_key &&
          text_of(options.signing_key->public_key()) != manifest.signing().public_key());
}

// Whatever updates follow, this writes at most about twice as much as the best choice would have.
bool is_due_for_compaction(const Snapshot& snapshot) {
  if (!snapshot.delta) return false;
  const v1::Manifest& delta = snapshot.delta->manifest();
  return delta.delta().earlier_bytes() + data_bytes(delta) >=
         std::max(kLeastBytesBeforeCompaction, data_bytes(snapshot.base->manifest()));
}

}  // namespace blindfetch
