// Merkle trees and inclusion proofs, as RFC 6962 defines them.
#pragma once

#include <optional>
#include <vector>

#include "proto/sha256.h"

namespace blindfetch::merkle {

Digest leaf_hash(ByteView leaf);
// As users have it: hex, or base64 in either alphabet.
std::optional<Digest> parse_hash(std::string_view text);

// The levels below the root.
size_t depth_of(uint64_t size);
// A node at the tree's right edge may have none. It then moves up unchanged.
bool has_sibling(uint64_t index, uint64_t size, size_t level);

struct Proof {
  bool operator==(const Proof&) const = default;

  uint64_t index = 0;
  uint64_t size = 0;
  Digest leaf{};
  std::vector<Digest> path;  // from the leaf up
};

// Nothing if the path cannot be that leaf's in a tree of that size.
std::optional<Digest> root_of(const Proof& proof);

// The proof in the earlier tree that ended at the leaf of `last`. Both are well formed, and the
// first is not of a later leaf.
Proof shrink(const Proof& proof, const Proof& last);

class Tree {
 public:
  // Of leaf hashes, or of the nodes at one level of a larger tree.
  explicit Tree(std::vector<Digest> nodes);

  Digest root() const;
  const std::vector<Digest>& nodes() const { return levels_[0]; }
  // Of the ancestor of a node at that level, or zeros where there is none.
  Digest sibling(uint64_t index, size_t level) const;

 private:
  std::vector<std::vector<Digest>> levels_;
};

}  // namespace blindfetch::merkle
