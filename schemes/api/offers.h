// What both halves of every scheme share about offers: the operator's wishes, the limits, and the
// refusals.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.h"
#include "proto/parse.h"

namespace blindfetch {

// The most that a client takes in for one look-up, or sends in one message.
inline constexpr uint64_t kMaxDownloadBytes = 64 * kGiB;
inline constexpr uint64_t kMaxMessageBytes = 64 * kMiB;

// The most output that one stripe gives one query.
inline constexpr uint64_t kStripeOutputBytes = 4 * kMiB;

struct CostModel;

struct SchemeOptions {
  uint32_t security = 128;
  uint64_t stripe_output_bytes = kStripeOutputBytes;  // tests lower it

  uint64_t most_resident_bytes = UINT64_MAX;  // `lwe` narrows its rows to keep within it

  // For schemes on a hypercube. Zero leaves the choice to the scheme.
  size_t dimensions = 0;
  uint64_t aggregation = 0;
  uint32_t plaintext_bits = 0;
  bool dynamic = false;

  std::optional<size_t> depth;  // of fold's tree; it takes the aggregation too

  // For trees, which take the aggregation too, and `paillier` the dimensions.
  uint32_t children = 0;
  uint32_t subtrees = 0;
  uint32_t modulus_bits = 0;  // for tests and benchmarks
  size_t threads = 0;         // zero for all

  // For schemes of several parties.
  std::optional<std::string> field;
  uint32_t party = 0;  // from 1, or zero where the operator gives none
  uint32_t parties = 0;
  uint32_t held_chunks = 0;    // zero for all
  std::optional<size_t> pool;  // the pairs that are precomputed at a time
  uint64_t slots_per_row = 0;  // zero leaves the choice to the scheme

  // For hybrids.
  std::optional<std::string> outer;
  std::optional<std::string> inner;
  std::optional<uint64_t> block_bytes;

  // What schemes of one server choose their parameters for; null for each one's usual link.
  std::shared_ptr<const CostModel> cost_model;

  bool shapes_hypercube() const {
    return dimensions != 0 || aggregation != 0 || plaintext_bits != 0;
  }
  bool any_for_hypercubes() const { return shapes_hypercube() || dynamic; }
};

// Both fail with kVerification.
[[noreturn]] void refuse_offer(std::string_view scheme, std::string_view reason);
void require_secure_ring(std::string_view scheme, uint32_t degree,
                         const std::vector<uint32_t>& primes);

// Refuses parameters that are malformed, or have a field that this build does not know.
template <class Message>
Message parse_offer(std::string_view scheme, std::string_view parameters) {
  Message message;
  if (!parse_quietly(parameters, message) || has_unknown_fields(message)) {
    refuse_offer(scheme, "they are malformed");
  }
  return message;
}

}  // namespace blindfetch
