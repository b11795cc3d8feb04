// The stream of an RLWE scheme: evaluation keys once, if it has any, and then a query and a reply
// for each look-up.
#pragma once

#include <algorithm>

#include "schemes/api/offers.h"

namespace blindfetch::eval_keys {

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

// Why a client or server would not take these sizes, or empty. The server holds a query's
// selections as whole ciphertexts while it answers.
std::string size_fault(const Sizes& sizes, uint64_t selection_bytes);

// The most of the room for noise that a server's choice takes. It is short of 1, so that a client
// whose floating point differs in the last place agrees.
inline constexpr double kMostLoad = 0.99;

}  // namespace blindfetch::eval_keys
