#include "client/plan.h"

#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

struct Candidate {
  const v1::Offer* offer;
  std::set<size_t> makers;
};

// In the servers' order of preference.
std::vector<Candidate> candidates_of(const Agreed& agreed, const Parties& parties) {
  std::vector<Candidate> candidates;
  std::map<std::string, size_t> places;
  for (const size_t party : parties.present()) {
    for (const v1::Offer& offer : agreed.databases[party].offers()) {
      const auto [place, fresh] =
          places.emplace(text_of(canonical_encoding(offer)), candidates.size());
      if (fresh) candidates.push_back({&offer, {}});
      candidates[place->second].makers.insert(party);
    }
  }
  return candidates;
}

void require_security(const SchemeClient& scheme, const v1::Offer& offer, uint32_t least) {
  if (const uint32_t level = scheme.security().value_or(least); level < least) {
    fail(ErrorKind::kNotFound, "the server offers ", offer.scheme(), " with ", level,
         "-bit security, and --security asks for ", least);
  }
}

struct Choice {
  const Candidate* candidate = nullptr;
  std::unique_ptr<SchemeClient> scheme;
};

Choice choose(const Agreed& agreed, const std::vector<Candidate>& candidates, const Trust& trust,
              const LookupOptions& options, size_t lookups) {
  Choice best;
  std::tuple<bool, size_t, size_t, bool, uint64_t> least_cost;
  std::exception_ptr first_refusal;
  std::set<std::string> offered;
  for (const Candidate& candidate : candidates) {
    const v1::Offer& offer = *candidate.offer;
    offered.insert(offer.scheme());
    if (!options.scheme.empty() && offer.scheme() != options.scheme) continue;
    try {
      auto scheme = open_offer(agreed.manifest, offer, trust);
      require_security(*scheme, offer, options.security);
      const v1::Open open = open_message(agreed.databases[*candidate.makers.begin()], offer);
      const std::tuple cost(candidate.makers.size() < scheme->needed(),
                            trust.parties - candidate.makers.size(), scheme->needed(),
                            scheme->is_last_resort(), get_traffic(*scheme, open, lookups).total());
      if (best.scheme && cost >= least_cost) continue;
      best = {&candidate, std::move(scheme)};
      least_cost = cost;
    } catch (const Error& error) {
      // An unknown scheme is passed over, but a lone server with unsafe parameters is not used.
      if (error.kind() == ErrorKind::kVerification && trust.parties == 1) throw;
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (best.scheme) return best;
  if (first_refusal) std::rethrow_exception(first_refusal);
  fail(ErrorKind::kNotFound, "the server does not offer the scheme ", quote(options.scheme),
       " for this database; it offers: ", join(offered));
}

}  // namespace

Plan make_plan(Agreed agreed, Parties& parties, Trust trust, const LookupOptions& options,
               size_t lookups) {
  Plan plan{agreed.manifest, open_layout(agreed.manifest)};
  plan.layout->set_catalog(std::move(agreed.catalog));
  trust.least_cover_bytes = options.least_cover_bytes;
  trust.least_security = options.security;
  trust.numbers.resize(parties.size());
  for (const size_t party : parties.present())
    trust.numbers[party] = agreed.databases[party].party();
  const std::vector<Candidate> candidates = candidates_of(agreed, parties);
  Choice choice = choose(agreed, candidates, trust, options, lookups);
  const v1::Offer& offer = *choice.candidate->offer;
  plan.scheme_name = offer.scheme();
  plan.scheme = std::move(choice.scheme);
  plan.opens.resize(parties.size());
  for (const size_t party : parties.present()) {
    plan.opens[party] = open_message(agreed.databases[party], offer);
    if (choice.candidate->makers.contains(party)) continue;
    parties.leave_out(party,
                      {ErrorKind::kNotFound,
                       concat("it does not offer ", offer.scheme(),
                              " with the others' parameters; check its --scheme and options")});
  }
  parties.require(plan.scheme->needed());
  return plan;
}

}  // namespace blindfetch
