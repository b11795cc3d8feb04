// The stream of an RLWE scheme: evaluation keys once, if it has any, and then a query and a reply
// for each look-up.
#pragma once

#include <algorithm>

#include "schemes/offers.h"

namespace blindfetch::keyed {

struct Sizes {
  // The queries that a client may have unanswered.
  size_t window() const {
    return std::clamp<uint64_t>(32 * kMiB / std::max(query, std::min(reply, kStripeOutputBytes)), 1,
                                64);
  }

  size_t keys;
  size_t query;
  uint64_t reply;
};

}  // namespace blindfetch::keyed
