// The `ct-log` layout: a leaf's hash or index to its RFC 6962 inclusion proof.
//
// The top of the tree is a public catalog, so a slot holds only the lower part of each path. The
// first slots are a hash table of the leaves; the rest hold blocks of leaves in order.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::ct_log {

inline constexpr std::string_view kName = "ct-log";
inline constexpr uint32_t kRevision = 1;
inline constexpr std::string_view kKeyHash = "sha256";
inline constexpr std::string_view kKeyFormat = "leaf";

inline constexpr size_t kHashBytes = sizeof(Digest);
// The limit on one look-up's slots, since a client holds a block's tree in memory.
inline constexpr uint64_t kMostLookupBytes = 64 * kMiB;

// The dimensions that follow from the tree's size, which is its number of leaves.
struct Shape {
  explicit Shape(uint64_t size);

  // Returns the number of nodes in the catalog, which is the tree's level at `height`.
  uint64_t catalog_nodes() const { return divide_up(leaves, uint64_t{1} << height); }
  // Returns the size of an entry of the hash table: the leaf's index plus 1 in 8 bytes, its hash,
  // and its siblings at each level below `height`.
  size_t entry_bytes() const { return sizeof(uint64_t) + (kHashBytes * (1 + height)); }
  // Returns the height h of the largest block that fits a slot with that many bytes of contents. A
  // block is 2^h leaf hashes, and then their siblings from level h to `height`.
  size_t block_height(uint64_t slot_contents) const;

  uint64_t leaves;
  size_t height;  // of the catalog's nodes
};

// Returns the hash that gives a leaf its home slot. It depends on the root, so that nobody can
// choose leaves that crowd one slot.
uint64_t placement_hash(const Digest& root, const Digest& leaf);

// Returns the reader of a log. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::ct_log
