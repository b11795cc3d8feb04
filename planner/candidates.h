// The client's side of the optimizer: comparing a server's offers, and making parameters of its
// own.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

// Where an offer comes from: a database's `offers`, the client itself, or its `batch_offers`.
enum class OfferKind : uint8_t { kListed, kOwn, kBatch };

// One way to make some look-ups: an offer, with its client and its predicted costs.
struct Candidate {
  // Opens `offer`, and estimates all the streams of `lookups` look-ups. Throws as `open_offer`
  // does.
  Candidate(const v1::Database& database, const v1::Offer& offer, const ThreatModel& threat_model,
            size_t lookups, OfferKind kind = OfferKind::kListed);

  // Takes a candidate of the kind kBatch, and estimates the `lookups` look-ups again, with as many
  // of them in batches as `batch_size` says.
  void use_batches(Candidate candidate, size_t lookups);

  // Returns how many of `left` look-ups the next batch should take, or zero if they move fewer
  // bytes without one.
  size_t batch_size(size_t left) const;

  // Returns the predicted times. `is_dynamic` takes the place of the model's `dynamic`.
  Forecast forecast(CostModel cost_model) const;

  v1::Offer offer;
  std::shared_ptr<const SchemeClient> scheme;
  v1::Open open;    // the request that starts each stream
  Traffic traffic;  // exact, as are the estimate's bytes
  Estimate estimate;
  bool is_own;      // whether the client chose its parameters
  bool is_dynamic;  // whether the server transforms the database anew in each scan
  std::shared_ptr<const Candidate> batch;  // from `use_batches`, or null
  bool uses_batches = false;               // for any of the look-ups
};

// Returns the model for a server's calibration and the user's preferences. What those leave out is
// the default Link and the objective of latency.
CostModel cost_model_for(const v1::DescribeResponse& server, const Preferences& preferences);

// Returns the model for parameters that a client chooses: the server is dynamic, and whatever
// exceeds its limits scores infinity.
CostModel limited(CostModel cost_model, const v1::ClientLimits& limits);

// Returns whether a client may choose `scheme`. `named` is the scheme that its user asked for, or
// is empty to allow any that is not ClientScheme::must_be_named.
bool is_wanted(std::string_view scheme, std::string_view named);

// Returns whether a client may ask a delta under `scheme`, when it asks the base under
// `base_scheme` and its user has named `named`. It never trusts more for the delta than it would
// for the base.
bool is_wanted_for_delta(std::string_view scheme, std::string_view base_scheme,
                         std::string_view named);

// Returns a candidate with the best parameters for each scheme that the database lets clients
// choose parameters for, and that `is_wanted` allows when `scheme` is named. They have at least
// `security` bits. A scheme with no parameters within the server's limits is left out.
std::vector<Candidate> own_candidates(const v1::Database& database, const CostModel& cost_model,
                                      std::string_view scheme, uint32_t security, size_t lookups);

// Returns the candidate with the best score; there must be at least one. A link that was measured
// and not given is uncertain. Then `trivial` or batches win if they move the fewest bytes, and
// otherwise the fewest bytes win among times within 25 ms of the best.
const Candidate& best_candidate(std::span<const Candidate> candidates, const CostModel& cost_model,
                                bool link_is_given = true);

// Returns links that send from 10 kbit/s to 10 Gbit/s. Each rate comes twice: the same both ways,
// and twenty times as fast downward.
std::vector<Link> plausible_links();

}  // namespace blindfetch
