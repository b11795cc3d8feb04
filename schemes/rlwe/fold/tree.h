// The folding tree. A node is a string of 2^bits bits with a single one, and is the outer product
// of its two children: bit a * (the right's length) + b is left[a] * right[b].
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "crypto/secret_random.h"

namespace blindfetch::fold {

// Enough to fold 2^32 rows into strings of two bits.
inline constexpr size_t kMostDepth = 5;

// The sizes of the nodes, level by level. Level 0 is the root, which has a bit for each row. A
// level's string is its nodes end to end, and the last level's is the folded string.
class Tree {
 public:
  struct Node {
    size_t length() const { return size_t{1} << bits; }

    uint32_t bits;
    size_t offset;       // in its level's string
    size_t first_child;  // an index in the next level
    bool splits;         // if not, its one child is a copy of it
  };

  // Makes the tree for a string of 2^bits bits, pruned to at most `depth` levels below the root.
  Tree(uint32_t bits, size_t depth);

  // These return the number of levels below the root, a level's nodes, and the bits in its string.
  size_t depth() const { return levels_.size() - 1; }
  std::span<const Node> level(size_t index) const { return levels_[index]; }
  size_t length(size_t index) const;

  // Returns where the folded string has its ones, if the root has its one at `wanted`.
  Secret<uint32_t> fold(uint64_t wanted) const;

  // Computes a value from the leaves up, such as a bound on noise, and returns the root's. Every
  // leaf has `leaf`. A node that splits gets `product(level of its children, left, right)`, and
  // then the value of every node below the root becomes `rise(that level, value)`.
  template <class Value, class Product, class Rise>
  Value climb(Value leaf, Product product, Rise rise) const {
    std::vector<Value> values(levels_.back().size(), leaf);
    for (size_t below = depth(); below > 0; --below) {
      for (size_t i = 0; i < levels_[below - 1].size(); ++i) {
        const Node& node = levels_[below - 1][i];
        values[i] = node.splits
                        ? product(below, values[node.first_child], values[node.first_child + 1])
                        : values[node.first_child];
        if (below > 1) values[i] = rise(below, values[i]);
      }
    }
    return values[0];
  }

 private:
  std::vector<std::vector<Node>> levels_;
};

}  // namespace blindfetch::fold
