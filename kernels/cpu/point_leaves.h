// Expands a range of one key's leaves, written once for any way of computing AES.
#pragma once

#include "kernels/cpu/isa_kernels.h"
#include "kernels/point_function.h"

namespace blindfetch::cpu {

// Implements IsaKernels::expand_leaves. It goes a level at a time, since the nodes of one level are
// independent, and the processor overlaps them.
template <class Aes>
static void expand_leaves_with(const Aes& aes, const LeafRange& range) {
  using namespace point_function;
  // A level's nodes start one place late if the first child of their parents is not wanted.
  Node levels[2][(kMostLeaves / 2) + 2][2];
  const uint32_t last_leaf = range.first + range.count - 1;
  const auto node_at = [&](uint32_t depth, uint32_t index) {
    const uint32_t place = index - ((range.first >> (range.levels - depth)) & ~1U);
    return levels[depth % 2][place / 2][place % 2];
  };
  levels[0][0][0] = root_of(range.key);
  for (uint32_t depth = 0; depth < range.levels; ++depth) {
    const uint32_t first = range.first >> (range.levels - depth);
    for (uint32_t index = first; index <= last_leaf >> (range.levels - depth); ++index) {
      split(aes, range.key, depth, node_at(depth, index), levels[(depth + 1) % 2][index - first]);
    }
  }
  for (uint32_t i = 0; i < range.count; ++i) {
    Block blocks[4];
    select(aes, range.key, range.levels, node_at(range.levels, range.first + i), blocks);
    __builtin_memcpy(range.to + (size_t{i} * kLeafWords), blocks, sizeof blocks);
  }
}

}  // namespace blindfetch::cpu
