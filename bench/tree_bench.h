// `blindfetch-bench tree`: `dj`'s server against the algorithm of its paper, on one query.
#pragma once

#include <cstdint>
#include <ostream>

namespace blindfetch::bench {

// The command's options.
struct TreeBench {
  uint64_t items = 4096;  // of one plaintext each
  uint32_t children = 8;  // of each node of the tree
  uint32_t modulus_bits = 1024;
  size_t rounds = 3;
};

// Times both and prints the figures. Throws kVerification if an answer is wrong.
void run_tree_bench(const TreeBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
