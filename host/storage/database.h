// An open database file.
#pragma once

#include <map>

#include "base/byte_source.h"
#include "base/progress.h"
#include "blindfetch/v1/head.pb.h"
#include "host/storage/data_blocks.h"
#include "proto/manifest.h"
#include "proto/version.h"

namespace blindfetch {

// Reads a database: an array of slots, which are the equal-sized units that a scheme fetches, and a
// manifest that describes them. Every byte is checked against a checksum before it is returned.
class Database {
 public:
  // Checks the header, the file's length and the manifest; slots are checked as they are read.
  // Throws kInput if this release cannot read the file, and kVerification if it is damaged.
  explicit Database(File file);

  // Returns whether `file` is a regular file that starts as a database does.
  static bool looks_like_one(const File& file);

  // These return the manifest, the file, and the file's size.
  const v1::Manifest& manifest() const { return manifest_; }
  const File& file() const { return blocks_->file(); }
  uint64_t file_bytes() const { return blocks_->header().file_bytes(); }

  // Returns the head that a signed file was written with, if any. Its signature is not checked.
  // Throws kVerification on damage.
  std::optional<v1::SignedHead> head() const;

  // Fills `into` from the slots, starting at byte `offset`. Throws kVerification on damage, and
  // kUnavailable if the file was overwritten while open. It is safe to call from several threads.
  void read(uint64_t offset, ByteSpan into) const;

  // Reads `size` bytes as `read` does, but in whole pages, and returns where in `buffer` they lie.
  // `buffer` must start on a page, and have two pages to spare.
  ByteSpan read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const;

  // Repeats the last read that failed, if any, and returns false if it still fails.
  bool is_readable() const { return blocks_->is_readable(); }

  // These return readers of the slots and of the catalog, which is public data such as a list of
  // file names. They must not outlive the database.
  ByteSource slots() const;
  ByteSource catalog() const;

  // Returns a reader of what the layout keeps for updates, under the same rule.
  ByteSource update_data() const;

  // These return readers of all the data, and of the sealed form in a file of hidden records.
  ByteSource data() const;
  ByteSource sealed_data() const;

  // Returns the database that is sealed in this one, given its manifest and its data. It can be
  // read, but not served. Throws kVerification if those do not agree.
  Database unsealed(v1::Manifest manifest, ByteSource data) const;

  // Returns two numbers that no other open database has, unless its slots are the same bytes of the
  // same open file.
  std::array<uint64_t, 2> place() const {
    return {reinterpret_cast<uintptr_t>(blocks_.get()), start_};
  }

  // Returns a table's partitions by value. Each is a database of its own in the same file, with the
  // records that have that value in the partition column. Throws kVerification on damage.
  std::map<std::string, std::shared_ptr<const Database>> partitions() const;

  // Returns the buckets of the batch code in order, or none if there is no code. Each is a part of
  // the same file, with the manifest that `bucket_manifest` gives. Its slots keep the check bytes
  // of their original index, so only the whole database can be verified.
  std::vector<std::shared_ptr<const Database>> buckets() const;

  // Reads every slot, including those of partitions and buckets, and also checks each slot's own
  // check bytes or signature, and the version. Throws kVerification on damage.
  void verify() const;

 private:
  void verify_slots(Progress& progress) const;

  Database(std::shared_ptr<const DataBlocks> blocks, uint64_t start, v1::Manifest manifest)
      : blocks_(std::move(blocks)), start_(start), manifest_(std::move(manifest)) {}

  std::shared_ptr<const DataBlocks> blocks_;
  uint64_t start_ = 0;  // of the slots
  v1::Manifest manifest_;
  ByteSource unsealed_;  // if it has any bytes, they are read in place of the blocks
};

// Returns the total size of the slots, any partitions and their index, any data for updates, any
// buckets, and the catalog.
uint64_t data_bytes(const v1::Manifest& manifest);

// Returns what a manifest records about an index of partitions: their count, sizes and hash.
v1::Partitions summary_of(const v1::PartitionIndex& index);

}  // namespace blindfetch
