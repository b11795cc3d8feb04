// What a server offers for a database. It rests on the reference's speeds and not on this
// machine's, so that replicas with the same options agree.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

struct Offering {
  std::vector<ServerScheme> schemes;
  SchemeOptions options;
};

// What an operator has asked for.
struct OfferPolicy {
  std::vector<ServerScheme> schemes;  // empty for those that suit each database
  SchemeOptions options;
  Preferences preferences;                        // of the clients that it expects
  std::optional<v1::ClientLimits> client_limits;  // its schemes and security are filled in
  size_t databases = 1;                           // that the server has
};

// Returns the schemes that the operator has named, or that the options imply. If there are none,
// `choose_offering` picks some for each database.
std::vector<ServerScheme> schemes_named_by_options(const OfferPolicy& policy);

// `memory` is what the server's devices can hold. For a partition, `partitions` is how many its
// table has. One may be so small that it is best downloaded on any link, and is then offered under
// `trivial` alone.
Offering choose_offering(const OfferPolicy& policy, const v1::Manifest& manifest, uint64_t memory,
                         size_t partitions = 0);

// Nothing unless the policy allows a client's own parameters.
std::optional<v1::ClientLimits> client_limits(const OfferPolicy& policy);

}  // namespace blindfetch
