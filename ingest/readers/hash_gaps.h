// Finds a part that is missing from a list of hashes, which are spread evenly where it is whole.
#pragma once

#include <vector>

#include "base/bytes.h"

namespace blindfetch {

// Tracks the gaps between hashes, in memory that does not grow with them.
class HashGaps {
 public:
  // Takes a hash of at least 4 bytes. Hashes may come in any order.
  void add(ByteView hash);

  // Throws kInput, naming the widest gap, if so many distinct hashes would leave one like it less
  // than once in 2^40. A list of under a thousand is taken for a sample, and accepted.
  void require_none(uint64_t distinct) const;

 private:
  // The first 32 bits of the hashes that share their first 20.
  struct Range {
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
  };

  std::vector<Range> ranges_ = std::vector<Range>(size_t{1} << 20U);
};

}  // namespace blindfetch
