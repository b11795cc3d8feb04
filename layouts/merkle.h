// Merkle trees and inclusion proofs, as RFC 6962 defines them.
#pragma once

#include <optional>
#include <vector>

#include "proto/sha256.h"

namespace blindfetch::merkle {

// Returns the SHA-256 of a zero byte followed by the leaf.
Digest leaf_hash(ByteView leaf);
// Parses a hash in hex, or in base64 of either alphabet. Returns nothing unless it has 32 bytes.
std::optional<Digest> parse_hash(std::string_view text);

// Returns the number of levels below the root in a tree of `size` leaves. Leaves are at level 0.
size_t depth_of(uint64_t size);
// Returns whether the ancestor of leaf `index` at that level has a sibling. A node at the tree's
// right edge may have none, and then moves up unchanged.
bool has_sibling(uint64_t index, uint64_t size, size_t level);

// An inclusion proof: the hashes that lead from leaf `index` to the root of a tree of `size`
// leaves.
struct Proof {
  bool operator==(const Proof&) const = default;

  uint64_t index = 0;
  uint64_t size = 0;
  Digest leaf{};
  std::vector<Digest> path;  // from the leaf up
};

// Returns the root that a proof leads to, or nothing if its path cannot be that leaf's in a tree of
// that size.
std::optional<Digest> root_of(const Proof& proof);

// Returns `proof` as it was in the earlier tree that ended at the leaf of `last`. Both must be well
// formed, and `proof` must not be of a later leaf than `last`.
Proof shrink(const Proof& proof, const Proof& last);

// A tree with all its levels in memory.
class Tree {
 public:
  // Builds the tree over leaf hashes, or over the nodes at one level of a larger tree.
  explicit Tree(std::vector<Digest> nodes);

  // Returns the root, which for an empty tree is the SHA-256 of no bytes.
  Digest root() const;
  // Returns the nodes that the tree was built over.
  const std::vector<Digest>& nodes() const { return levels_[0]; }
  // Returns the sibling of the ancestor of node `index` at that level, or zeros if it has none.
  Digest sibling(uint64_t index, size_t level) const;

 private:
  std::vector<std::vector<Digest>> levels_;
};

}  // namespace blindfetch::merkle
