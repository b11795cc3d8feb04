// Finding the newest version of a database that a majority of the parties serve.
#pragma once

#include "client/core/backoff.h"
#include "client/core/description.h"
#include "client/core/round.h"
#include "client/core/version_vote.h"

namespace blindfetch {

// A base or a delta that the present parties all serve.
struct AgreedPart {
  v1::Manifest manifest;
  Bytes catalog;
  std::vector<v1::Database> databases;  // as each party that is present described it
  v1::DescribeResponse server;          // one party's, without its databases
};

// The base of a version, and then any delta.
using AgreedVersion = std::vector<AgreedPart>;

// Which parties must have a version, besides being a majority of those that are named.
struct QuorumRules {
  size_t needed = 1;
  // Whether each must say which party it is, as parties that are to get shares of a query must.
  bool needs_numbers = false;
  // If set, it returns how many the schemes of a description need, which may be more than `needed`.
  std::function<size_t(const v1::Database&)> needed_by_schemes;
};

// Learns which versions each party has, has them describe the newest that enough have, and keeps
// those whose manifests are then the same. Only their catalogs go into the target's cache.
class VersionQuorum {
 public:
  VersionQuorum(Parties& parties, Backoff& backoff, Target target, QuorumRules rules);

  // Asks every party afresh, and returns the version once there is one. It leaves out the parties
  // that fail, those that lack that version, and those that claim the number of one named earlier.
  // Throws if too few remain and the backoff allows no other try. A later call starts again.
  std::optional<AgreedVersion> advance();

  // Returns whether the last agreement left out a party because it lacked the version.
  bool has_left_any_behind() const { return has_left_any_behind_; }

  // Returns whether every party had the last agreement's version as its current one.
  bool is_unanimous() const { return !chosen_ && parties_.present().size() == parties_.size(); }

  // Records which of the last agreement's `members` have failed since. Later agreements prefer a
  // version that enough of the others have, so that no party can insist on one and not serve it.
  void note_faults(const Parties::Indices& members);

 private:
  bool advance_listing();
  bool advance_describing();
  VersionVote vote_of(const Parties::Indices& parties) const;
  size_t needed_by(const Parties::Indices& parties) const;
  void choose_version();
  std::optional<AgreedVersion> decide();
  AgreedVersion take_version(size_t party);
  std::vector<Parties::Indices> group_by_manifest(const Parties::Indices& parties) const;
  const v1::Database& database_of(size_t party) const { return fetches_[party].described.database; }
  void leave_out_repeats();

  Parties& parties_;
  Backoff& backoff_;
  Target target_;
  QuorumRules rules_;
  size_t quorum_;
  std::optional<Round> listing_;
  std::optional<Round> describing_;
  std::vector<DescriptionFetch> fetches_;  // for each party

  bool has_left_any_behind_ = false;
  std::set<size_t> failed_;

  // These last for the few tries that follow each other at once.
  int tries_ = 0;
  std::optional<std::string> chosen_;  // where the parties' current versions differ
  std::set<std::string> passed_over_;  // those that too few described alike when they were chosen
};

}  // namespace blindfetch
