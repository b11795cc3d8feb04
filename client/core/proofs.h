// Inclusion proofs, fetched privately and checked against a tree head that the user trusts.
#pragma once

#include "client/core/lookup.h"
#include "client/core/tree_head.h"

namespace blindfetch {

struct FetchedProofs {
  // In the head's tree, for each key. There is none for a leaf that the server lacks, or that came
  // after that tree.
  std::vector<std::optional<merkle::Proof>> proofs;
  std::vector<std::string> unfit;  // for each key, as in an Answer
  LookupStats stats;
};

// The server's log may have grown since the head, which takes one more look-up.
FetchedProofs fetch_proofs(Driver& driver, LookupOptions options, std::span<const std::string> keys,
                           const TreeHead& head);

}  // namespace blindfetch
