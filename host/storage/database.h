// An open database file. No byte leaves it unchecked.
#pragma once

#include <map>

#include "base/byte_source.h"
#include "host/storage/data_blocks.h"
#include "proto/manifest.h"
#include "proto/sha256.h"

namespace blindfetch {

class Database {
 public:
  // Checks the header, the file's length and the manifest. Slots are checked as they are read.
  explicit Database(File file);

  static bool looks_like_one(const File& file);

  const v1::Manifest& manifest() const { return manifest_; }
  const File& file() const { return blocks_->file(); }
  uint64_t file_bytes() const { return blocks_->header().file_bytes(); }

  // From the slots. Safe from several threads.
  void read(uint64_t offset, ByteSpan into) const;
  // The same, in whole pages at the start of `buffer`, which is on a page and has two to spare.
  // Returns where the bytes lie.
  ByteSpan read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const;
  // False once a read has failed, for as long as trying that read again here fails too.
  bool is_readable() const { return blocks_->is_readable(); }

  // These last as long as the database.
  ByteSource slots() const;
  ByteSource catalog() const;

  // A table's, by their values. Each is a database of its own in the same file.
  std::map<std::string, std::shared_ptr<const Database>> partitions() const;

  // Reads every slot, and also checks each slot's own check bytes and the version.
  void verify() const;

 private:
  Database(std::shared_ptr<const DataBlocks> blocks, uint64_t start, v1::Manifest manifest)
      : blocks_(std::move(blocks)), start_(start), manifest_(std::move(manifest)) {}

  std::shared_ptr<const DataBlocks> blocks_;
  uint64_t start_ = 0;  // of the slots
  v1::Manifest manifest_;
};

// Of the slots, any partitions and their index, and the catalog.
uint64_t data_bytes(const v1::Manifest& manifest);
v1::Partitions summary_of(const v1::PartitionIndex& index);

// `slots` has been given every slot.
std::string finish_version(Sha256& slots, v1::Manifest manifest);

}  // namespace blindfetch
