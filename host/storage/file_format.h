// Where each part of a database file lies: the header, the data (the slots, then any catalog or
// partitions), a checksum for each block of it, and the manifest. docs/how-it-works/protocol.md
// specifies it.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/sizes.h"

namespace blindfetch::file_format {

inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kBlockBytes = 4096;
inline constexpr size_t kHeaderFieldBytes = 40;  // any signed head follows, then zeros
inline constexpr size_t kChecksumBytes = 8;
inline constexpr uint64_t kMaxManifestBytes = kMiB;

// Returns the XXH3 hash of `bytes`. A block is seeded with its position, so that one in the wrong
// place is caught too.
uint64_t checksum(ByteView bytes, uint64_t seed = 0);

// Returns whether the first bytes of a file mark it as a database.
bool starts_with_magic(ByteView start);

// The fields of a file's first block, from which the position of every other part follows.
struct Header {
  // Parses the first bytes of a file, up to one block. Throws kInput if they are not a database of
  // this format version, and kVerification if they are damaged. `name` is for those errors.
  static Header decode(ByteView block, const std::string& name);

  // Returns the header as a whole block.
  Bytes encode() const;

  // These return the number of data blocks, the offset of each part in the file, and its size.
  uint64_t blocks() const { return divide_up(data_bytes, kBlockBytes); }
  static uint64_t block_offset(uint64_t block) { return (1 + block) * kBlockBytes; }
  uint64_t checksum_offset(uint64_t block) const {
    return block_offset(blocks()) + (block * kChecksumBytes);
  }
  uint64_t manifest_offset() const { return checksum_offset(blocks()); }
  uint64_t file_bytes() const { return manifest_offset() + manifest_bytes; }

  uint64_t data_bytes = 0;
  uint64_t manifest_bytes = 0;
  uint64_t manifest_checksum = 0;
  std::string head;  // a serialized SignedHead, or empty
};

}  // namespace blindfetch::file_format
