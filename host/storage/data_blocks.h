// The checksummed blocks of a database file, as one string of bytes. Safe from several threads.
#pragma once

#include <mutex>
#include <optional>

#include "base/direct_reader.h"
#include "host/storage/file_format.h"

namespace blindfetch {

class DataBlocks {
 public:
  // Checks the header and the file's length.
  explicit DataBlocks(File file);

  static bool has_magic(const File& file);

  const File& file() const { return file_; }
  const file_format::Header& header() const { return header_; }

  // As in Database.
  void read(uint64_t offset, ByteSpan into) const;
  ByteSpan read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const;

  bool is_readable() const;

  [[noreturn]] void damaged(const std::string& where) const;

 private:
  void read_blocks(uint64_t first, ByteSpan into, Access access = Access::kBuffered) const;
  void read_checked(uint64_t first, ByteSpan into, Access access) const;
  void check_range(uint64_t offset, size_t size) const;

  File file_;
  DirectReader reader_{file_};
  file_format::Header header_;
  std::array<uint8_t, file_format::kHeaderFieldBytes> header_fields_{};

  mutable std::mutex mutex_;
  // The first block and the bytes of the last read that failed.
  mutable std::optional<std::pair<uint64_t, size_t>> failed_;
};

}  // namespace blindfetch
