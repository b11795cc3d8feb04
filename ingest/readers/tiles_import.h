// Reads a copy of a tiled log: a folder laid out as c2sp.org/static-ct-api says.
#pragma once

#include <filesystem>
#include <ostream>

#include "layouts/ct_log/builder.h"

namespace blindfetch {

// Returns whether the folder has a log's first tile; or else a checkpoint, along with the folders
// of a log or the size 0.
bool looks_like_tiles(const std::filesystem::path& folder);

// Returns the hash of the MerkleTreeLeaf of each TileLeaf in an unzipped data tile. Throws kInput,
// naming the entry, if the tile is malformed.
std::vector<Digest> data_tile_hashes(ByteView tile);

// Gives `builder` the leaves that the folder's checkpoint counts, one tile in memory at a time.
// `key_file` has the log's public key; without it, `notices` is told that the signature was not
// checked. Throws kInput for a file that is missing or malformed, and kVerification unless the key
// signed the checkpoint and the leaves have its root.
void import_tiles(const std::filesystem::path& folder, const std::optional<std::string>& key_file,
                  ct_log::Builder& builder, std::ostream& notices);

}  // namespace blindfetch
