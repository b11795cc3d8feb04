// What the schemes' evaluators share: their device, their stripes, and the size of a batch.
#pragma once

#include <algorithm>

#include "host/scheduler/workload.h"

namespace blindfetch {

// The base of a scheme's Workload, which is the code that a scan runs on one device. `Part` is what
// the scheme keeps for one stripe, and has a member `Tiles tiles`. The scheme's constructor adds a
// part to `stripes_` for each of the device's stripes, and calls `fit_batch`. That leaves
// `state_words`, `begin_queries`, `process_tile` and `end_queries` to define.
template <class Part>
class StripedEvaluator : public Workload {
 public:
  size_t max_batch() const final { return max_batch_; }
  const Tiles& tiles(size_t stripe) const final { return stripes_[stripe].tiles; }

 protected:
  explicit StripedEvaluator(const DeviceContext& device_context)
      : device_(device_context.memory_manager.device()),
        transfers_(device_context.memory_manager.transfers()) {}

  // Allows as many queries in a batch as `room` bytes hold: one at least, and `most` at most.
  void fit_batch(uint64_t room, uint64_t bytes_per_query, size_t most) {
    max_batch_ = std::clamp<size_t>(room / bytes_per_query, 1, most);
  }

  // Sets all the state of these queries to zero.
  void clear(const BatchState& batch_state) {
    device_.zero(batch_state.words.data,
                 batch_state.count * batch_state.words.stride * sizeof(uint32_t));
  }

  Device& device_;
  Transfers& transfers_;  // for uploading queries
  std::vector<Part> stripes_;

 private:
  size_t max_batch_ = 1;
};

}  // namespace blindfetch
