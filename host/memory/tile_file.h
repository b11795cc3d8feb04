// Prepared tiles on disk.
#pragma once

#include <optional>

#include "base/direct_reader.h"
#include "host/memory/preparation.h"
#include "kernels/device.h"
#include "proto/sha256.h"

namespace blindfetch {

// A cache file or temporary file of tiles. It has a page of header, each tile padded to whole
// pages, and an index with a checksum for each MiB and the metadata of each tile. Only the program
// that wrote it need read it. Every `sizes` argument gives the bytes of each tile.
class TileFile {
 public:
  // Identifies what a file holds.
  struct Label {
    Digest key;           // a hash of all that the tiles depend on
    uint64_t tile_bytes;  // the size that they were cut to
  };

  // Returns a file's label, or nothing if the file is missing or its header is damaged.
  static std::optional<Label> label_of(const std::filesystem::path& path);

  // Opens a published file, and reads each tile's metadata into `all_metadata`. Returns null if
  // there is no file or it has another key, and throws kVerification if it is damaged.
  static std::unique_ptr<TileFile> open(const std::filesystem::path& path, const Digest& key,
                                        const std::vector<size_t>& sizes,
                                        std::vector<Bytes>& all_metadata);

  // Creates a file that appears at `path` on `publish`. With an empty path, the file is in $TMPDIR
  // and never has a name. Throws if it cannot be created.
  static std::unique_ptr<TileFile> create(const std::filesystem::path& path,
                                          const std::vector<size_t>& sizes);

  // Takes either a file to publish or one that is already open. Use `open` or `create` instead.
  TileFile(std::unique_ptr<OutputFile> output, std::optional<File> own,
           const std::vector<size_t>& sizes);

  // Writes a tile from `memory` on the device, and yields after each MiB. A tile that is written
  // again must have the same contents.
  void write(size_t tile, Device& device, const void* memory, const Yield& yield);

  // Reads a tile into `buffer`, whose size is the tile's rounded up to whole pages. Throws
  // kVerification on damage. It is safe to call from several threads.
  void read(size_t tile, ByteSpan buffer, Access access) const;

  // Writes the index and the header, and gives the file its name. The file must come from `create`
  // with a path, and every tile must have been written.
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
