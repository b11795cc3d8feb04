// One layout's way of applying changes to a database.
#pragma once

#include "host/storage/database_writer.h"
#include "ingest/update.h"

namespace blindfetch {

class Updater {
 public:
  virtual ~Updater() = default;

  // Reads, checks and sorts the changes, and returns about how many bytes of slots they would take.
  // Without this call there are none. Throws kInput for malformed ones.
  virtual uint64_t read(const Changes& changes, std::ostream& notices) = 0;

  // Writes the earlier delta with the changes, and counts them into `totals`. It reads only the
  // base's slots that they touch. Returns nothing, and writes nothing, if no delta of a reasonable
  // size can hold them.
  virtual std::optional<Updated> write_delta(v1::Delta totals, DatabaseWriter& writer) = 0;

  // Writes the base, the delta and the changes as one database.
  virtual Updated write_whole(DatabaseWriter& writer) = 0;
};

// These return the updater of a `table` or `sorted` database, and of hashes. `earlier` must outlive
// it. They throw kInput if the options do not apply.
std::unique_ptr<Updater> make_table_updater(const Snapshot& earlier, const BuildOptions& options,
                                            const std::filesystem::path& scratch_folder);
std::unique_ptr<Updater> make_hashes_updater(const Snapshot& earlier, const BuildOptions& options,
                                             const std::filesystem::path& scratch_folder);

// Calls `visit` for each line of a file of keys to delete, with its number. Throws kInput, with the
// file's name and the line, if `visit` throws UnfitKey.
void read_deletes(const std::string& path, const BuildOptions& options, std::ostream& notices,
                  const std::function<void(std::string_view key, uint64_t line)>& visit);

// Throws kVerification unless a manifest counts as many records as were read from its slots.
void require_all_read(const v1::Manifest& manifest, uint64_t records);

// Returns the contents of the look-up that starts at a slot.
ByteSource lookup_contents(const Database& database, uint64_t first_slot);

}  // namespace blindfetch
