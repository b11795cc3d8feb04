#include "schemes/rlwe/fold/tree.h"

namespace blindfetch::fold {

// The first node of a level is its longest.
Tree::Tree(uint32_t bits, size_t depth) : levels_{{{bits, 0, 0, false}}} {
  while (levels_.size() <= depth && levels_.back()[0].bits > 1) {
    std::vector<Node> next;
    const auto add = [&](uint32_t child_bits) {
      next.push_back(
          {child_bits, next.empty() ? 0 : next.back().offset + next.back().length(), 0, false});
    };
    for (Node& node : levels_.back()) {
      node.first_child = next.size();
      node.splits = node.bits > 1;
      add((node.bits + 1) / 2);
      if (node.splits) add(node.bits / 2);
    }
    levels_.push_back(std::move(next));
  }
}

size_t Tree::length(size_t index) const {
  return levels_[index].back().offset + levels_[index].back().length();
}

// Each leaf stands for some bits of the index, the leftmost for the highest.
Secret<uint32_t> Tree::fold(uint64_t wanted) const {
  Secret<uint32_t> ones;
  uint32_t lower_bits = levels_[0][0].bits;
  for (const Node& leaf : levels_.back()) {
    lower_bits -= leaf.bits;
    ones.push_back(
        static_cast<uint32_t>(leaf.offset + ((wanted >> lower_bits) & (leaf.length() - 1))));
  }
  return ones;
}

}  // namespace blindfetch::fold
