// Writing a database file.
#pragma once

#include "base/file.h"
#include "base/spool.h"
#include "base/thread_pool.h"
#include "crypto/ed25519.h"
#include "layouts/layout.h"
#include "proto/manifest.h"
#include "proto/sha256.h"

namespace blindfetch {

// Writes a database from front to back, in memory that does not grow with its slots. Add the
// database's own slots, then any partitions, and then call `finish`.
class DatabaseWriter {
 public:
  // `file` must be empty. Checksums are kept in `scratch_folder` until the slots are written.
  // Unless `batch_keys` is zero, the database gets a batch code for that many keys, and its buckets
  // are sorted in that folder too. The file must then be readable, and a look-up one slot. With
  // a `key`, the slots are signed, for which the file must be readable too.
  DatabaseWriter(File& file, const std::filesystem::path& scratch_folder, uint64_t batch_keys = 0,
                 std::shared_ptr<const ed25519::SigningKey> key = nullptr);

  // Appends a piece of the current slot. With `ends_slot`, also appends the slot's check bytes.
  // Throws std::logic_error if the slot's size differs from that of the one before.
  void add(ByteView piece, bool ends_slot);

  // The slots that are added between these two calls form the partition of a table for `value`,
  // which `manifest` describes.
  void start_partition();
  void end_partition(const std::string& value, v1::Manifest manifest);

  // Writes the rest of the file. Takes the layout's manifest, and returns it with the sizes, hashes
  // and version filled in. Throws kInput if the database is past the format's limits.
  v1::Manifest finish(v1::Manifest manifest, ByteView catalog = {},
                      const ByteSource& update_data = {});
  v1::Manifest finish(const Built& built) {
    return finish(built.manifest, built.catalog, built.update_data);
  }

 private:
  struct Run {
    // Fills in the slots' size and count, and checks them against the limits.
    void describe(v1::Manifest& manifest) const;

    uint64_t start = 0;
    Sha256 version;
    uint64_t slot_size = 0;
    uint64_t filled = 0;  // of the current slot
    SlotCheck check{0};
  };

  void complete(Run& run, v1::Manifest& manifest);
  void put(ByteView bytes);
  void write_pending();
  void add_checksums(ByteView blocks);
  void read_back(uint64_t offset, ByteSpan into) const;
  void overwrite(uint64_t offset, ByteView bytes);

  File& file_;
  std::filesystem::path scratch_folder_;
  uint64_t batch_keys_;
  std::shared_ptr<const ed25519::SigningKey> key_;
  ThreadPool signers_;
  Spool checksums_;
  Bytes pending_;
  uint64_t blocks_ = 0;
  Run own_;
  std::unique_ptr<Run> partition_;
  v1::PartitionIndex index_;
};

}  // namespace blindfetch
