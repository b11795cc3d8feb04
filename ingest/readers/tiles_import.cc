#include "ingest/readers/tiles_import.h"

#include <algorithm>
#include <iomanip>

#include "base/input/input_stream.h"
#include "base/text.h"
#include "layouts/ct_log/checkpoint.h"

namespace blindfetch {
namespace {

constexpr uint64_t kTileWidth = 256;
// The data tiles of public logs have under 1 MiB.
constexpr uint64_t kMostTileBytes = 64 * kMiB;
// The folders under tile/: the leaves' hashes, the roots of full tiles of those, and the entries.
constexpr std::string_view kLeafTiles = "0";
constexpr std::string_view kParentTiles = "1";
constexpr std::string_view kDataTiles = "data";

// Takes the fields of a data tile, which are written as in TLS.
class TileFields {
 public:
  explicit TileFields(ByteView tile) : rest_(tile) {}

  ByteView rest() const { return rest_; }

  ByteView take(size_t bytes) {
    if (bytes > rest_.size()) fail(ErrorKind::kInput, "the tile ends within it");
    const ByteView taken = rest_.first(bytes);
    rest_ = rest_.subspan(bytes);
    return taken;
  }

  size_t number(size_t bytes) {
    size_t value = 0;
    for (const uint8_t byte : take(bytes)) value = (value << 8U) | byte;
    return value;
  }

  ByteView after_length(size_t length_bytes) { return take(number(length_bytes)); }

 private:
  ByteView rest_;
};

// A TileLeaf starts with RFC 6962's TimestampedEntry, which is all that the tree covers.
Digest take_tile_leaf(TileFields& fields) {
  constexpr size_t kPrecertEntry = 1;
  const ByteView start = fields.rest();
  fields.take(8);  // the timestamp
  const size_t type = fields.number(2);
  if (type > kPrecertEntry) {
    fail(ErrorKind::kInput, "its type, ", type, ", is not a certificate's or a precertificate's");
  }
  if (type == kPrecertEntry) fields.take(sizeof(Digest));  // the hash of the issuer's key
  fields.after_length(3);                                  // the certificate, or its TBSCertificate
  fields.after_length(2);                                  // the extensions
  Bytes leaf(2);                                           // version 1, and a timestamped entry
  append(leaf, start.first(start.size() - fields.rest().size()));
  if (type == kPrecertEntry) fields.after_length(3);  // the precertificate
  if (fields.after_length(2).size() % sizeof(Digest) != 0) {
    fail(ErrorKind::kInput, "its chain is not a list of fingerprints");
  }
  return merkle::leaf_hash(leaf);
}

// One tile, of which a tree needs the first `width` hashes.
struct Tile {
  // The tile at `index` in a level of the tree that has `count` hashes.
  static Tile of(std::string_view level, uint64_t index, uint64_t count) {
    return {level, index, std::min(kTileWidth, count - (index * kTileWidth))};
  }

  // Such as tile/0/x001/234.p/56.
  std::string path() const {
    const auto digits = [](uint64_t n) {
      return concat(std::setfill('0'), std::setw(3), n % 1000);
    };
    std::string number = digits(index);
    for (uint64_t above = index / 1000; above > 0; above /= 1000) {
      number = concat('x', digits(above), '/', number);
    }
    return concat("tile/", level, '/', number, width < kTileWidth ? concat(".p/", width) : "");
  }

  std::string_view level;
  uint64_t index;
  uint64_t width;
};

// The hashes that a tile's file gave, and its path within the folder.
struct TileHashes {
  std::string name;
  std::vector<Digest> hashes;
};

bool is_plain_file(const std::filesystem::path& path) {
  std::error_code error;
  const bool regular = std::filesystem::is_regular_file(path, error);
  if (error == std::errc::permission_denied) {
    fail(ErrorKind::kInput, "cannot read ", printable(path.string()), ": ", error.message());
  }
  return regular;
}

// Returns all of the hashes in a tile's file, which must be as many as its name says.
std::vector<Digest> read_tile_file(const std::filesystem::path& path, const Tile& tile) {
  const bool is_data = tile.level == kDataTiles;
  const uint64_t hash_bytes = tile.width * sizeof(Digest);
  File file = File::open(path);
  // One hash tile in 65,536 starts as gzip does.
  const bool may_be_gzip = is_data || named_gzip(path) || file.size() != hash_bytes;
  InputStream input(std::move(file), {.may_be_gzip = may_be_gzip, .most_bytes = kMostTileBytes});
  return naming_input(printable(path.string()), [&] {
    Bytes bytes;
    Bytes piece(16 * kKiB);
    while (const size_t size = input.read(piece)) append(bytes, ByteView(piece).first(size));
    if (is_data) {
      std::vector<Digest> hashes = data_tile_hashes(bytes);
      if (hashes.size() == tile.width) return hashes;
      fail(ErrorKind::kInput, "it has ", hashes.size(), " entries, not ", tile.width,
           "; copy it again");
    }
    if (bytes.size() != hash_bytes) {
      fail(ErrorKind::kInput, "it has ", bytes.size(), " bytes, not the ", hash_bytes, " of ",
           tile.width, " hashes; copy it again");
    }
    std::vector<Digest> hashes(tile.width);
    std::ranges::copy(bytes, writable_bytes_of(hashes).begin());
    return hashes;
  });
}

// A log may delete a partial tile once it has a wider one, which starts with the same hashes.
std::optional<TileHashes> read_tile(const std::filesystem::path& folder, const Tile& wanted) {
  for (Tile tile = wanted; tile.width <= kTileWidth; ++tile.width) {
    for (const char* ending : {"", ".gz"}) {
      const std::string name = tile.path() + ending;
      if (!is_plain_file(folder / name)) continue;
      TileHashes read{name, read_tile_file(folder / name, tile)};
      read.hashes.resize(wanted.width);
      return read;
    }
  }
  return std::nullopt;
}

// Returns the leaves of one tile in a tree of `size` leaves.
TileHashes read_leaves(const std::filesystem::path& folder, uint64_t index, uint64_t size) {
  const Tile hashes = Tile::of(kLeafTiles, index, size);
  const Tile data = Tile::of(kDataTiles, index, size);
  for (const Tile& tile : {hashes, data}) {
    if (std::optional<TileHashes> read = read_tile(folder, tile)) return std::move(*read);
  }
  fail(ErrorKind::kInput, printable(folder.string()), " has neither ", hashes.path(), " nor ",
       data.path(), ", and its checkpoint counts ", size, " leaves; copy one of them from the log");
}

// The root alone cannot say which tile is wrong. The tiles that repeat its contents may.
std::string wrong_root_cause(const std::filesystem::path& folder, uint64_t size) {
  const uint64_t full_tiles = size / kTileWidth;
  const uint64_t tiles = divide_up(size, kTileWidth);
  Progress progress("comparing", tiles);
  std::optional<TileHashes> parent;
  for (uint64_t index = 0; index < tiles; ++index, progress.advance(1)) {
    const TileHashes leaves = read_leaves(folder, index, size);
    if (index % kTileWidth == 0 && index < full_tiles) {
      parent = read_tile(folder, Tile::of(kParentTiles, index / kTileWidth, full_tiles));
    }
    if (parent && index < full_tiles) {
      if (merkle::Tree(leaves.hashes).root() == parent->hashes[index % kTileWidth]) continue;
      return concat(leaves.name, " does not match ", parent->name, "; copy them again");
    }
    const std::optional<TileHashes> data = read_tile(folder, Tile::of(kDataTiles, index, size));
    if (data && data->hashes != leaves.hashes) {
      return concat(leaves.name, " does not match ", data->name, "; copy them again");
    }
  }
  return "a tile is damaged, or the checkpoint is another log's; copy them again";
}

}  // namespace

bool looks_like_tiles(const std::filesystem::path& folder) {
  const auto has = [&](const std::string& name) {
    std::error_code ignored;
    return std::filesystem::exists(folder / name, ignored);
  };
  for (const std::string_view level : {kLeafTiles, kDataTiles}) {
    const std::string first = Tile{level, 0, kTileWidth}.path();
    if (has(first) || has(first + ".gz") || has(first + ".p")) return true;
  }
  if (!is_plain_file(folder / "checkpoint")) return false;
  InputStream input(File::open(folder / "checkpoint"));
  input.take_as_text();
  const std::string_view start = input.start();
  if (!ct_log::starts_as_checkpoint(start)) return false;
  const bool has_no_leaves = start[start.find('\n') + 1] == '0';  // no other size starts so
  return has_no_leaves || has("tile") || has("issuer");
}

std::vector<Digest> data_tile_hashes(ByteView tile) {
  std::vector<Digest> hashes;
  for (TileFields fields(tile); !fields.rest().empty();) {
    if (hashes.size() == kTileWidth) {
      fail(ErrorKind::kInput, "it goes on after ", kTileWidth, " entries; copy it again");
    }
    try {
      hashes.push_back(take_tile_leaf(fields));
    } catch (const Error& error) {
      fail(error.kind(), "entry ", hashes.size(), ": ", error.what(), "; copy it again");
    }
  }
  return hashes;
}

void import_tiles(const std::filesystem::path& folder, const std::optional<std::string>& key_file,
                  ct_log::Builder& builder, std::ostream& notices) {
  const std::filesystem::path path = folder / "checkpoint";
  if (!is_plain_file(path)) {
    fail(ErrorKind::kInput, printable(folder.string()),
         " has no file named checkpoint; copy the log's, or give --layout files");
  }
  const auto checkpoint =
      ct_log::Checkpoint::parse(read_text(path, ct_log::kMostCheckpointBytes), path.string());
  if (key_file) {
    checkpoint.verify(ct_log::LogKey(read_text(*key_file, ct_log::kMostKeyFileBytes)));
  }
  {
    const uint64_t tiles = divide_up(checkpoint.size, kTileWidth);
    Progress progress("reading", tiles);
    for (uint64_t index = 0; index < tiles; ++index, progress.advance(1)) {
      const TileHashes leaves = read_leaves(folder, index, checkpoint.size);
      for (const Digest& hash : leaves.hashes) builder.add_hash(hash);
    }
  }
  if (builder.root() != checkpoint.root) {
    fail(ErrorKind::kVerification, "the tiles in ", printable(folder.string()),
         " do not have the checkpoint's root: ", wrong_root_cause(folder, checkpoint.size));
  }
  if (!key_file) {
    notices << printable(path.string())
            << ": its signature was not checked; --log-key FILE checks it\n";
  }
}

}  // namespace blindfetch
