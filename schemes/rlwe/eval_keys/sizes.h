// The stream of an RLWE scheme: evaluation keys once, if it has any, and then a query and a reply
// for each look-up. Evaluation keys let the server transform ciphertexts without the secret.
#pragma once

#include <algorithm>

#include "schemes/api/offers.h"

namespace blindfetch::eval_keys {

// The bytes of a stream's messages.
struct Sizes {
  // Returns how many queries a client may have unanswered.
  size_t window() const {
    return std::clamp<uint64_t>(32 * kMiB / std::max(query, std::min(reply, kStripeOutputBytes)), 1,
                                64);
  }

  size_t keys;  // zero if the scheme has none
  size_t query;
  uint64_t reply;
};

// Returns why a client or server would refuse these sizes, or an empty string. `selection_bytes` is
// the size of a query once the server has expanded it into whole ciphertexts.
std::string size_fault(const Sizes& sizes, uint64_t selection_bytes);

// The highest `noise_load` that a server chooses. It is short of the client's limit of 1, so that a
// client whose floating point differs in the last place agrees.
inline constexpr double kMostLoad = 0.99;

}  // namespace blindfetch::eval_keys
