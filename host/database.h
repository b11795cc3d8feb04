// An open database file. No byte leaves it unchecked.
#pragma once

#include "base/byte_source.h"
#include "base/direct_reader.h"
#include "host/file_format.h"
#include "proto/manifest.h"
#include "proto/sha256.h"

namespace blindfetch {

class Database {
 public:
  // Checks the header, the file's length and the manifest. Slots are checked as they are read.
  explicit Database(File file);

  static bool looks_like_one(const File& file);

  const v1::Manifest& manifest() const { return manifest_; }
  const File& file() const { return file_; }
  uint64_t file_bytes() const { return header_.file_bytes(); }

  // Reads from the slots and then the catalog, taken as one string of bytes. Safe from several
  // threads.
  void read(uint64_t offset, ByteSpan into) const;
  // The same, in whole pages at the start of `buffer`, which is on a page and has two to spare.
  // Returns where the bytes lie.
  ByteSpan read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const;
  // These last as long as the database.
  ByteSource slots() const;
  ByteSource catalog() const;

  // Reads every slot, and also checks each slot's own check bytes and the version.
  void verify() const;

 private:
  void read_blocks(uint64_t first, ByteSpan into, Access access = Access::kBuffered) const;
  void check_range(uint64_t offset, size_t size) const;
  [[noreturn]] void damaged(const std::string& where) const;

  File file_;
  DirectReader reader_{file_};
  file_format::Header header_;
  std::array<uint8_t, file_format::kHeaderFieldBytes> header_fields_{};
  v1::Manifest manifest_;
};

// `slots` has been given every slot.
std::string finish_version(Sha256& slots, v1::Manifest manifest);

}  // namespace blindfetch
