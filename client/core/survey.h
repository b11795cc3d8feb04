// Asking servers for what is public: a database's catalog, or all that they offer.
#pragma once

#include "client/core/options.h"
#include "client/core/version_quorum.h"
#include "layouts/files/reader.h"

namespace blindfetch {

// Finds the description on which a majority of the servers agree, with its catalog or else with its
// list of partitions. Where there is a delta, it is the delta's.
class Listing final : public PartiesTask {
 public:
  // Both arguments must outlive it.
  Listing(const Driver& driver, const LookupOptions& options, bool lists_partitions);

  // Returns the description, once the task has finished. Throws as `require_no_rollback` does.
  DescribedPart take();

 private:
  bool step() override;

  const LookupOptions& options_;
  Backoff backoff_;
  VersionQuorum quorum_;
  DescribedPart result_;
  v1::SignedHead head_;
};

// These return what a listing has. They throw kInput if the database has no such thing, and
// kVerification for a wrong catalog, to which the entries refer.
std::vector<files::Entry> files_of(const DescribedPart& listed);
const v1::PartitionList& partitions_of(const v1::Database& listed);

// These run a listing, and disconnect.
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
