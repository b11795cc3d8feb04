// Writes a database file from front to back, in memory that does not grow with it.
#pragma once

#include "base/file.h"
#include "base/spool.h"
#include "proto/manifest.h"
#include "proto/sha256.h"

namespace blindfetch {

class DatabaseWriter {
 public:
  // `file` is empty. Checksums wait in `scratch_folder` until the slots are written.
  DatabaseWriter(File& file, const std::filesystem::path& scratch_folder);

  // A slot's contents come in any number of pieces, and every slot's have the same size. The check
  // bytes are added here.
  void add(ByteView piece, bool ends_slot);

  // After the database's own slots: those of a table's partition come between these two.
  void start_partition();
  void end_partition(const std::string& value, v1::Manifest manifest);

  // `manifest` is the layout's. The slots' size and count, what it says of the catalog, and the
  // version are filled in here.
  v1::Manifest finish(v1::Manifest manifest, ByteView catalog = {});

 private:
  struct Run {
    // All but the version.
    void describe(v1::Manifest& manifest) const;

    Sha256 version;
    uint64_t slot_size = 0;
    uint64_t filled = 0;  // of the current slot
    SlotCheck check{0};
  };

  void put(ByteView bytes);
  void write_pending();

  File& file_;
  Spool checksums_;
  Bytes pending_;
  uint64_t blocks_ = 0;
  Run own_;
  std::unique_ptr<Run> partition_;
  v1::PartitionIndex index_;
};

}  // namespace blindfetch
