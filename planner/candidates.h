// Weighing offers against each other, and making a client's own.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

// One way to make some look-ups.
struct Candidate {
  // Fails as `open_offer` does.
  Candidate(const v1::Database& database, const v1::Offer& offer, const ThreatModel& threat_model,
            size_t lookups, bool is_own = false);

  Forecast forecast(CostModel cost_model) const;

  v1::Offer offer;
  std::shared_ptr<const SchemeClient> scheme;
  v1::Open open;
  Traffic traffic;  // exact, as are the estimate's bytes
  Estimate estimate;
  bool is_own;  // whether the client chose its parameters
  bool is_dynamic;
};

// With a server's speeds and the user's wishes, on the usual link where those name none.
CostModel cost_model_for(const v1::DescribeResponse& server, const Preferences& preferences);

// Under these limits of a server's.
CostModel limited(CostModel cost_model, const v1::ClientLimits& limits);

// Whether a client may choose this scheme, where its user has named that one or none.
bool is_wanted(std::string_view scheme, std::string_view named);

// The best parameters of each scheme that the database lets a client shape, or of `scheme` alone.
std::vector<Candidate> own_candidates(const v1::Database& database, const CostModel& cost_model,
                                      std::string_view scheme, uint32_t security, size_t lookups);

// A link that is only measured is uncertain. Then a download that moves the fewest bytes always
// wins, and so do fewer bytes among times that nobody could tell apart.
const Candidate& best_candidate(std::span<const Candidate> options, const CostModel& cost_model,
                                bool link_is_given = true);

// From a modem's to a data centre's, each the same both ways and twenty times as fast downward.
std::vector<Link> plausible_links();

}  // namespace blindfetch
