// Reads compressed streams and archives with libarchive.
#pragma once

#include <exception>
#include <memory>

#include "base/input/input_stream.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's name

namespace blindfetch {

// The ways in which an input may be packed.
enum class Packing : uint8_t { kGzip, kXz, kBzip2, kZstd, kTar, kZip };

// Returns the name for messages, such as "xz".
std::string_view name_of(Packing packing);

// Goes through the files of an archive. A compressed stream counts as an archive of one file, or of
// none if it holds no bytes. Every call throws kInput for data that is truncated or damaged, and
// once one has thrown, so does every later one.
class ArchiveReader {
 public:
  // Reads xz, bzip2, zstd or tar from front to back.
  ArchiveReader(Packing packing, InputStream::Source source);
  // Reads a zip by its directory, which is at its end. `zip` must outlive the reader.
  explicit ArchiveReader(const File& zip);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  // Moves to the next regular file, and returns its path. Returns nothing at the end, having
  // checked that the input ends there too.
  std::optional<std::string> next_file();

  // Fills the start of `into` from the current file, and returns the number of bytes, which is zero
  // only at that file's end.
  size_t read(ByteSpan into);

 private:
  void open();
  ssize_t supply(const void** bytes) noexcept;
  int64_t seek(int64_t offset, int whence) noexcept;
  void require_end();
  // Throws the source's error if there was one, or else one that gives `cause`.
  [[noreturn]] void refuse(const std::string& cause);
  [[noreturn]] void refuse_damage();

  Packing packing_;
  InputStream::Source source_;
  uint64_t size_ = 0;    // of a zip
  uint64_t offset_ = 0;  // of the next byte that `source_` gives
  Bytes piece_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace blindfetch
