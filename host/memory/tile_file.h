// Prepared tiles on disk: a page of header, each tile padded to whole pages, and an index with a
// checksum for each MiB and a note for each tile. Only the program that wrote it need read it.
#pragma once

#include <optional>

#include "base/direct_reader.h"
#include "host/memory/preparation.h"
#include "kernels/device.h"
#include "proto/sha256.h"

namespace blindfetch {

class TileFile {
 public:
  struct Label {
    Digest key;           // of all that the tiles depend on
    uint64_t tile_bytes;  // the size that they were cut to
  };

  // Nothing where the file is missing or damaged.
  static std::optional<Label> label_of(const std::filesystem::path& path);
  // Null where there is no file, or it has another key. Fails where it is damaged.
  static std::unique_ptr<TileFile> open(const std::filesystem::path& path, const Digest& key,
                                        const std::vector<size_t>& sizes,
                                        std::vector<Bytes>& all_metadata);
  // It has no name until `publish`; with no path, it is in $TMPDIR and never has one.
  static std::unique_ptr<TileFile> create(const std::filesystem::path& path,
                                          const std::vector<size_t>& sizes);

  TileFile(std::unique_ptr<OutputFile> output, std::optional<File> own,
           const std::vector<size_t>& sizes);

  // From the device's memory. A tile that is written again must be the same.
  void write(size_t tile, Device& device, const void* memory, const Yield& yield);
  // `buffer` is the tile's size, in whole pages. Safe from several threads.
  void read(size_t tile, ByteSpan buffer, Access access) const;
  void publish(const Label& label, const std::vector<Bytes>& all_metadata);

 private:
  struct Place {
    uint64_t offset;
    size_t bytes;
    std::vector<uint64_t> checksums;  // empty until it is written
  };

  void read_index(uint64_t expected, std::vector<Bytes>& all_metadata);

  std::unique_ptr<OutputFile> output_;
  std::optional<File> own_;
  File& file_;  // one of those two
  DirectReader reader_;
  std::vector<Place> places_;
  uint64_t index_offset_ = kPageBytes;
};

}  // namespace blindfetch
