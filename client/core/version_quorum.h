// Finding the version of a database that most of the parties serve.
#pragma once

#include "client/core/backoff.h"
#include "client/core/description.h"
#include "client/core/round.h"

namespace blindfetch {

// The version of a database that the present parties all serve.
struct AgreedVersion {
  v1::Manifest manifest;
  Bytes catalog;
  std::vector<v1::Database> databases;  // as each party that is present described it
  v1::DescribeResponse server;          // one party's, without its databases
};

// Fetches every party's description, and keeps the largest group whose manifests are the same.
// Only that group's catalog goes into the target's cache.
class VersionQuorum {
 public:
  // At least `needed` parties must agree. With `needs_numbers`, each must say which party it is, as
  // parties that are to get shares of a query must.
  VersionQuorum(Parties& parties, Backoff& backoff, Target target, size_t needed,
                bool needs_numbers);

  // Asks every party afresh, and returns the version once there is one. It leaves out the parties
  // that fail, those on another version, and those that claim the number of one named earlier.
  // Throws if too few remain and the backoff allows no other try. A later call starts again.
  std::optional<AgreedVersion> advance();

 private:
  bool advance_round();
  std::optional<AgreedVersion> decide(bool is_last_try);
  std::vector<Parties::Indices> group_by_manifest(const Parties::Indices& parties) const;
  const v1::Database& database_of(size_t party) const { return fetches_[party].described.database; }
  void leave_out_repeats();

  Parties& parties_;
  Backoff& backoff_;
  size_t needed_;
  bool needs_numbers_;
  Target target_;
  std::optional<Round> round_;
  std::vector<DescriptionFetch> fetches_;  // for each party
  int even_splits_ = 0;
};

}  // namespace blindfetch
