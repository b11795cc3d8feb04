// The checksummed blocks of a database file.
#pragma once

#include <mutex>
#include <optional>

#include "base/direct_reader.h"
#include "host/storage/file_format.h"

namespace blindfetch {

// Presents the data blocks as one string of bytes, and checks each block as it is read. It is safe
// to use from several threads.
class DataBlocks {
 public:
  // Checks the header and the file's length. Throws kInput if the file is not a database of this
  // format version, and kVerification if it is damaged.
  explicit DataBlocks(File file);

  // Returns whether `file` is a regular file that starts as a database does.
  static bool has_magic(const File& file);

  // These return the file and its decoded header.
  const File& file() const { return file_; }
  const file_format::Header& header() const { return header_; }

  // These read and throw as Database::read and Database::read_pages do, at an offset in the data.
  void read(uint64_t offset, ByteSpan into) const;
  ByteSpan read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const;

  // Repeats the last read that failed, if any, and returns false if it still fails.
  bool is_readable() const;

  // Throws a kVerification error that says that the file is damaged at `where`.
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
