// Asking servers for what is public: a database's catalog, or all that they offer.
#pragma once

#include "client/core/options.h"
#include "client/core/version_quorum.h"

namespace blindfetch {

// These return the description on which a majority of the servers agree: the first with the
// catalog, and the second with the list of partitions. Where there is a delta, it is the delta's.
DescribedPart fetch_public_version(Driver& driver, const LookupOptions& options);
v1::Database fetch_partition_list(Driver& driver, const LookupOptions& options);

// What one server offers, and the link to it.
struct ServerSurvey {
  v1::DescribeResponse description;     // for its device and calibration
  std::vector<v1::Database> databases;  // the one that the options name, or else all
  Link link;
};

// Asks every server side by side, and then gives `take` the survey of each that answered, in order.
// Returns the failure of the others, if there are any. `take` fails its server by throwing an
// Error.
std::optional<Error> survey_servers(
    Driver& driver, const LookupOptions& options,
    const std::function<void(size_t party, const ServerSurvey& survey)>& take);

}  // namespace blindfetch
