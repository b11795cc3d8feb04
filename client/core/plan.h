// How to fetch from one version of a database. It depends on the number of keys, not on the keys.
#pragma once

#include <set>

#include "client/core/link.h"
#include "client/core/options.h"
#include "client/core/version_quorum.h"
#include "layouts/layout.h"
#include "planner/candidates.h"

namespace blindfetch {

// The layout and the scheme that a look-up will use.
struct Plan {
  v1::Manifest manifest;
  std::unique_ptr<Layout> layout;
  std::string scheme_name;
  std::shared_ptr<const Candidate> choice;
  std::vector<std::string> database_names;  // as each party has it
  std::vector<uint32_t> party_numbers;
};

// Returns the fewest parties whose replies can be decoded under any offer of a description that the
// options allow, or zero if there is no such offer.
size_t fewest_parties(const v1::Database& database, const ThreatModel& threat_model,
                      const LookupOptions& options);

// Chooses a scheme. An offer is a scheme with its parameters, as a server lists it. Of the offers
// that enough parties make, this takes the one that most do, then the one that relies on the
// fewest, and then the optimizer's choice. It times the link only if that choice could depend on
// it. Within one scheme, bytes alone decide: between its revisions, and for or against batches.
// For a delta, bytes alone decide between schemes too.
class SchemeChoice {
 public:
  // Weighs the offers for that many look-ups, and throws if none will do. `parties` and `options`
  // must outlive it. For a delta, `base_scheme` is the one that was chosen for its base.
  SchemeChoice(AgreedPart agreed, Parties& parties, ThreatModel threat_model,
               const LookupOptions& options, size_t lookups, std::string base_scheme = "");

  // Returns the plan once there is one, and then leaves out the parties that do not make its offer.
  // Throws if too few remain.
  std::optional<Plan> advance();

 private:
  bool is_for_delta() const { return agreed_.manifest.has_delta(); }
  bool wants(std::string_view scheme) const;
  void weigh_offers(const ThreatModel& threat_model);
  void add_batches(Candidate& candidate, const std::set<size_t>& makers,
                   const ThreatModel& threat_model) const;
  void keep(Candidate candidate, const std::set<size_t>& makers);
  void add_own_candidates();
  void require_any() const;
  Plan adopt(size_t choice);

  AgreedPart agreed_;
  Parties& parties_;
  const LookupOptions& options_;
  size_t lookups_;
  std::string base_scheme_;
  std::unique_ptr<Layout> layout_;
  bool may_shape_;  // whether the server takes a client's own parameters

  // The offers that are alike in who makes them and in whom they trust, and better in that than the
  // rest; and the parties that make each.
  std::vector<Candidate> candidates_;
  std::vector<std::set<size_t>> makers_;
  std::set<std::string> offered_;
  std::exception_ptr first_refusal_;

  CostModel cost_model_;
  std::optional<LinkProbe> probe_;
};

}  // namespace blindfetch
