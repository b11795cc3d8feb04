// The server's side of the optimizer: which schemes to offer for a database. The choice uses the
// reference calibration and not this machine's, so that replicas with the same options agree.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// The schemes to serve one database under, in order of preference, and the options to give them.
struct Offering {
  std::vector<ServerScheme> schemes;
  SchemeOptions options;
};

// What an operator has asked for.
struct OfferPolicy {
  std::vector<ServerScheme> schemes;  // empty for those that suit each database
  SchemeOptions options;
  Preferences preferences;                        // those of the expected clients
  std::optional<v1::ClientLimits> client_limits;  // set if clients may choose parameters
  size_t databases = 1;                           // how many the server has
};

// Returns the schemes that the operator has named, or that the options imply. If there are none,
// `choose_offering` picks some for each database.
std::vector<ServerScheme> schemes_named_by_options(const OfferPolicy& policy);

// Returns what to offer for one database: the schemes that the policy names, or else those that
// suit it. If the database is a partition of a table, `partitions` is how many the table has. A
// partition may be so small that it is best downloaded on any link, and is then offered under
// `trivial` alone.
Offering choose_offering(const OfferPolicy& policy, const v1::Manifest& manifest,
                         const Capacity& capacity, size_t partitions = 0);

// Returns what to offer for a delta: its base's schemes, and with those of one server `trivial`, by
// which many keys share one download. A scheme that would move more than that is left out.
Offering choose_delta_offering(const Offering& base, const v1::Manifest& delta);

// Returns the policy's limits on parameters that clients choose, with the schemes and the security
// level filled in, or nothing if it allows none. Throws kInput if none of its schemes can take such
// parameters, or if the server is a numbered party.
std::optional<v1::ClientLimits> client_limits(const OfferPolicy& policy);

}  // namespace blindfetch
