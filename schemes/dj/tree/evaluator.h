// Answering one query of a tree scheme. Each client has its own modulus, so there is no batch; but
// all the nodes of a level raise the same ciphertexts, and share tables of their powers.
#pragma once

#include "base/thread_pool.h"
#include "crypto/damgard_jurik/comb.h"
#include "schemes/dj/tree/params.h"

namespace blindfetch::tree {

using damgard_jurik::Integer;

// Returns the client's public key. Throws kInput unless it is an odd number of the right length.
Integer read_modulus(const Params& params, ByteView message);

// A query's ciphertexts, level by level.
using Selections = std::vector<std::vector<Integer>>;

// Parses a query. Throws kInput unless it has the right length and every ciphertext is in range.
Selections read_query(const Params& params, const Integer& modulus, ByteView message);

// Computes the reply to one query, in as many parts as its caller likes.
class Answer {
 public:
  // Makes the tables of powers on the threads of `pool`. `params` and `slots` must outlive it.
  // `poll` is called during long work, and may throw to abandon it.
  Answer(const Params& params, const ByteSource& slots, const Integer& modulus,
         const Selections& selections, ThreadPool& pool, const damgard_jurik::Comb::Poll& poll);

  // Returns the roots of `count` trees from `first_tree`, end to end. Tree i is over plaintext i of
  // every leaf.
  Bytes roots(uint64_t first_tree, uint64_t count, ThreadPool& pool) const;

 private:
  using Node = std::vector<Integer>;

  struct Level {
    Integer plain_modulus;
    Integer cipher_modulus;
    damgard_jurik::Comb comb;
  };

  Node leaf(uint64_t index, uint64_t tree) const;
  // Depth first, on this thread.
  Node subtree(size_t level, uint64_t index, uint64_t tree) const;
  // `child` gives a node of the level below, by its index there.
  Node parent(size_t level, uint64_t index, const std::function<Node(uint64_t)>& child) const;

  const Params& params_;
  const ByteSource& slots_;
  Integer modulus_;
  std::vector<Level> levels_;
};

}  // namespace blindfetch::tree
