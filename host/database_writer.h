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

  // `manifest` is the layout's. The slots' size and count, what it says of the catalog, and the
  // version are filled in here.
  v1::Manifest finish(v1::Manifest manifest, ByteView catalog = {});

 private:
  void put(ByteView bytes);
  void write_pending();

  File& file_;
  Spool checksums_;
  Sha256 version_;
  Bytes pending_;
  uint64_t blocks_ = 0;
  uint64_t slot_size_ = 0;
  uint64_t filled_ = 0;  // of the current slot
  SlotCheck check_{0};
};

}  // namespace blindfetch
