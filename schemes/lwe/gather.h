// The levels that choose among stripes, which run once all the stripes' windows are at hand.
#pragma once

#include "schemes/api/scheme_server.h"
#include "schemes/lwe/matrix.h"

namespace blindfetch::lwe {

// Runs the first levels of queries on the first device. Several threads may use it at once.
class Gatherer {
 public:
  // Adds its workload to the batcher. The striping must have gathered levels.
  Gatherer(Batcher& batcher, const Params& params, const Striping& striping);

  // Returns the size of each stripe's window.
  size_t window_bytes() const { return window_bytes_; }

  // Returns the most memory that `finish` adds to a reply to this many queries.
  uint64_t answer_bytes(size_t queries) const {
    return queries * ((stripes_ * window_bytes_) + reply_bytes_);
  }

  // Returns the reply to a request. `windows` gives each stripe's, query by query.
  std::unique_ptr<Reply> finish(const Request& request, std::unique_ptr<Reply> windows) const;

 private:
  class Gathering;

  Batcher& batcher_;
  size_t stripes_;
  size_t window_bytes_;
  size_t query_bytes_;
  size_t level_bytes_;  // the end of each query
  size_t reply_bytes_;
  std::shared_ptr<PreparedDatabase> prepared_;
};

}  // namespace blindfetch::lwe
