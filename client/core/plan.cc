#include "client/core/plan.h"

#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "client/core/link.h"
#include "planner/candidates.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

struct SharedOffer {
  const v1::Offer* offer;
  std::set<size_t> makers;
};

// In the servers' order of preference.
std::vector<SharedOffer> offers_of(const AgreedVersion& agreed, const Parties& parties) {
  std::vector<SharedOffer> offers;
  std::map<std::string, size_t> places;
  for (const size_t party : parties.present()) {
    for (const v1::Offer& offer : agreed.databases[party].offers()) {
      const auto [place, fresh] = places.emplace(text_of(canonical_encoding(offer)), offers.size());
      if (fresh) offers.push_back({&offer, {}});
      offers[place->second].makers.insert(party);
    }
  }
  return offers;
}

void require_security(const SchemeClient& scheme, const v1::Offer& offer, uint32_t least) {
  if (const uint32_t level = scheme.security().value_or(least); level < least) {
    fail(ErrorKind::kNotFound, "the server offers ", offer.scheme(), " with ", level,
         "-bit security, and --security asks for ", least);
  }
}

// The offers that are alike in who makes them and in whom they trust, and better in that than the
// rest.
class Finalists {
 public:
  Finalists(const AgreedVersion& agreed, const Parties& parties, const ThreatModel& threat_model,
            const LookupOptions& wanted, size_t lookups) {
    std::tuple<bool, size_t, size_t> least{true, SIZE_MAX, SIZE_MAX};
    for (const SharedOffer& shared : offers_of(agreed, parties)) {
      const v1::Offer& offer = *shared.offer;
      offered_.insert(offer.scheme());
      if (!is_wanted(offer.scheme(), wanted.scheme)) continue;
      try {
        Candidate candidate(agreed.databases[*shared.makers.begin()], offer, threat_model, lookups);
        require_security(*candidate.scheme, offer, wanted.security);
        require_budget(candidate.traffic.down, wanted.most_download_bytes);
        const size_t needed = candidate.scheme->needed();
        const std::tuple rank(shared.makers.size() < needed,
                              threat_model.parties - shared.makers.size(), needed);
        if (rank > least) continue;
        if (rank < std::exchange(least, rank)) {
          options.clear();
          makers.clear();
        }
        options.push_back(std::move(candidate));
        makers.push_back(shared.makers);
      } catch (const Error& error) {
        // An unknown scheme is passed over, but a lone server with unsafe parameters is not used.
        if (error.kind() == ErrorKind::kVerification && threat_model.parties == 1) throw;
        if (!first_refusal_) first_refusal_ = std::current_exception();
      }
    }
  }

  void require_any(const std::string& scheme) const {
    if (!options.empty()) return;
    if (first_refusal_) std::rethrow_exception(first_refusal_);
    if (scheme.empty() && !offered_.empty()) {
      fail(ErrorKind::kNotFound, "the server offers only ", join(offered_),
           ", which a quantum computer could break later; to accept that, name it with --scheme");
    }
    fail(ErrorKind::kNotFound, "the server does not offer the scheme ", quote(scheme),
         " for this database; it offers: ", join(offered_));
  }

  std::vector<Candidate> options;
  std::vector<std::set<size_t>> makers;

 private:
  std::exception_ptr first_refusal_;
  std::set<std::string> offered_;
};

bool link_matters(std::span<const Candidate> options, CostModel cost_model,
                  const Preferences& preferences) {
  std::set<const Candidate*> winners;
  for (const Link& link : plausible_links()) {
    cost_model.link = preferences.link(link);
    winners.insert(&best_candidate(options, cost_model, preferences.up || preferences.down));
  }
  return winners.size() > 1;
}

// Nothing is measured unless the choice could turn on it.
size_t choose(Finalists& finalists, const AgreedVersion& agreed, Parties& parties,
              const LookupOptions& wanted, size_t lookups) {
  std::vector<Candidate>& options = finalists.options;
  const bool may_shape = parties.size() == 1 && agreed.databases[0].has_client_limits();
  if (!may_shape) finalists.require_any(wanted.scheme);
  if (!may_shape && options.size() == 1) return 0;
  const Preferences& preferences = wanted.preferences;
  CostModel cost_model = cost_model_for(agreed.server, preferences);
  cost_model.client = wanted.calibration();
  if (may_shape || link_matters(options, cost_model, preferences)) {
    cost_model.link = measure_link(parties[parties.present()[0]], preferences);
  }
  if (may_shape) {
    for (Candidate& own :
         own_candidates(agreed.databases[0], cost_model, wanted.scheme, wanted.security, lookups)) {
      if (own.traffic.down <= wanted.most_download_bytes) options.push_back(std::move(own));
    }
    finalists.makers.resize(options.size(), {0});
    finalists.require_any(wanted.scheme);
  }
  return static_cast<size_t>(
      &best_candidate(options, cost_model, preferences.up || preferences.down) - options.data());
}

}  // namespace

void require_budget(uint64_t bytes, uint64_t most_bytes) {
  if (bytes <= most_bytes) return;
  fail(ErrorKind::kInput, "the look-up would download ", format_size(bytes), ", past the limit of ",
       format_size(most_bytes), "; to accept that, raise --max-download");
}

Plan make_plan(AgreedVersion agreed, Parties& parties, ThreatModel threat_model,
               const LookupOptions& options, size_t lookups) {
  Plan plan{agreed.manifest, open_layout(agreed.manifest)};
  plan.layout->set_catalog(std::move(agreed.catalog));
  threat_model.least_cover_bytes = options.least_cover_bytes;
  threat_model.least_security = options.security;
  threat_model.numbers.resize(parties.size());
  for (const size_t party : parties.present())
    threat_model.numbers[party] = agreed.databases[party].party();
  Finalists finalists(agreed, parties, threat_model, options, lookups);
  const size_t choice = choose(finalists, agreed, parties, options, lookups);
  const Candidate& candidate = finalists.options[choice];
  const v1::Offer& offer = candidate.offer;
  plan.scheme_name = offer.scheme();
  plan.scheme = candidate.scheme;
  plan.opens.resize(parties.size(), candidate.open);
  for (const size_t party : parties.present()) {
    plan.opens[party].set_database(agreed.databases[party].name());
    if (finalists.makers[choice].contains(party)) continue;
    parties.leave_out(party,
                      {ErrorKind::kNotFound,
                       concat("it does not offer ", offer.scheme(),
                              " with the others' parameters; check its --scheme and options")});
  }
  parties.require(plan.scheme->needed());
  return plan;
}

}  // namespace blindfetch
