#include "client/core/plan.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "client/core/server_memory.h"
#include "layouts/registry.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

struct SharedOffer {
  const v1::Offer* offer;
  std::set<size_t> makers;
};

// Returns the distinct offers, in the servers' order of preference.
std::vector<SharedOffer> offers_of(const AgreedPart& agreed, const Parties& parties,
                                   OfferKind kind) {
  std::vector<SharedOffer> offers;
  std::map<std::string, size_t> places;
  for (const size_t party : parties.present()) {
    const v1::Database& database = agreed.databases[party];
    for (const v1::Offer& offer :
         kind == OfferKind::kBatch ? database.batch_offers() : database.offers()) {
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

bool link_matters(std::span<const Candidate> candidates, CostModel cost_model,
                  const Preferences& preferences) {
  std::set<const Candidate*> winners;
  for (const Link& link : plausible_links()) {
    cost_model.link = preferences.link(link);
    winners.insert(&best_candidate(candidates, cost_model, preferences.up || preferences.down));
  }
  return winners.size() > 1;
}

}  // namespace

size_t fewest_parties(const v1::Database& database, const ThreatModel& threat_model,
                      const LookupOptions& options) {
  std::set<size_t> counts;
  for (const v1::Offer& offer : database.offers()) {
    if (!is_wanted(offer.scheme(), options.scheme)) continue;
    try {
      counts.insert(open_offer(database.manifest(), offer, threat_model)->needed());
    } catch (const Error&) {
      continue;  // SchemeChoice passes it over too
    }
  }
  return counts.empty() ? 0 : *counts.begin();
}

SchemeChoice::SchemeChoice(AgreedPart agreed, Parties& parties, ThreatModel threat_model,
                           const LookupOptions& options, size_t lookups, std::string base_scheme)
    : agreed_(std::move(agreed)),
      parties_(parties),
      options_(options),
      lookups_(lookups),
      base_scheme_(std::move(base_scheme)),
      layout_(open_layout(agreed_.manifest)),
      may_shape_(parties.size() == 1 && agreed_.databases[0].has_client_limits() &&
                 !is_for_delta()) {
  layout_->set_catalog(std::move(agreed_.catalog));
  layout_->set_key_options(options.keys);
  threat_model.numbers.resize(parties.size());
  for (const size_t party : parties.present()) {
    threat_model.numbers[party] = agreed_.databases[party].party();
  }
  weigh_offers(threat_model);
  if (!may_shape_) require_any();
  if (is_for_delta() || (!may_shape_ && candidates_.size() == 1)) return;
  cost_model_ = cost_model_for(agreed_.server, options.preferences);
  cost_model_.client = options.calibration();
  if (may_shape_ || link_matters(candidates_, cost_model_, options.preferences)) {
    if (const std::optional<Link> link = options.memory ? options.memory->link() : std::nullopt) {
      cost_model_.link = *link;
    } else {
      probe_.emplace(parties, parties.present()[0], options.preferences);
    }
  }
}

std::optional<Plan> SchemeChoice::advance() {
  if (probe_) {
    const std::optional<Link> link = probe_->advance();
    if (!link) return std::nullopt;
    cost_model_.link = *link;
    if (options_.memory) options_.memory->keep_link(*link);
  }
  if (may_shape_) add_own_candidates();
  const bool link_is_given = options_.preferences.up || options_.preferences.down;
  const auto bytes = [](const Candidate& candidate) { return candidate.traffic.total(); };
  const Candidate& best = is_for_delta() ? *std::ranges::min_element(candidates_, {}, bytes)
                                         : best_candidate(candidates_, cost_model_, link_is_given);
  return adopt(static_cast<size_t>(&best - candidates_.data()));
}

bool SchemeChoice::wants(std::string_view scheme) const {
  return is_for_delta() ? is_wanted_for_delta(scheme, base_scheme_, options_.scheme)
                        : is_wanted(scheme, options_.scheme);
}

void SchemeChoice::weigh_offers(const ThreatModel& threat_model) {
  std::tuple<bool, size_t, size_t> least{true, SIZE_MAX, SIZE_MAX};
  for (const SharedOffer& shared : offers_of(agreed_, parties_, OfferKind::kListed)) {
    const v1::Offer& offer = *shared.offer;
    offered_.insert(offer.scheme());
    if (!wants(offer.scheme())) continue;
    try {
      Candidate candidate(agreed_.databases[*shared.makers.begin()], offer, threat_model, lookups_);
      require_security(*candidate.scheme, offer, options_.security);
      add_batches(candidate, shared.makers, threat_model);
      require_budget(candidate.traffic.down, options_.most_download_bytes);
      const size_t needed = candidate.scheme->needed();
      const std::tuple rank(shared.makers.size() < needed,
                            threat_model.parties - shared.makers.size(), needed);
      if (rank > least) continue;
      if (rank < std::exchange(least, rank)) {
        candidates_.clear();
        makers_.clear();
      }
      keep(std::move(candidate), shared.makers);
    } catch (const Error& error) {
      // An unknown scheme is passed over, but a lone server with unsafe parameters is not used.
      if (error.kind() == ErrorKind::kVerification && threat_model.parties == 1) throw;
      if (!first_refusal_) first_refusal_ = std::current_exception();
    }
  }
}

// Batches must not trust more than single look-ups do, so they are used only where the same parties
// offer them, at the same level of security. An offer of them that cannot be used is passed over.
void SchemeChoice::add_batches(Candidate& candidate, const std::set<size_t>& makers,
                               const ThreatModel& threat_model) const {
  if (lookups_ < 2) return;
  for (const SharedOffer& shared : offers_of(agreed_, parties_, OfferKind::kBatch)) {
    if (shared.offer->scheme() != candidate.offer.scheme() ||
        !std::ranges::includes(shared.makers, makers)) {
      continue;
    }
    try {
      Candidate batch(agreed_.databases[*makers.begin()], *shared.offer, threat_model, 1,
                      OfferKind::kBatch);
      if (batch.scheme->security() != candidate.scheme->security() ||
          batch.scheme->needed() != candidate.scheme->needed()) {
        continue;
      }
      candidate.use_batches(std::move(batch), lookups_);
      return;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kVerification && threat_model.parties == 1) throw;
    }
  }
}

// Of one scheme's offers, only the one with the fewest bytes stays.
void SchemeChoice::keep(Candidate candidate, const std::set<size_t>& makers) {
  size_t place = 0;
  while (place < candidates_.size() &&
         candidates_[place].offer.scheme() != candidate.offer.scheme()) {
    ++place;
  }
  if (place == candidates_.size()) {
    candidates_.push_back(std::move(candidate));
    makers_.push_back(makers);
  } else if (candidate.traffic.total() < candidates_[place].traffic.total()) {
    candidates_[place] = std::move(candidate);
    makers_[place] = makers;
  }
}

void SchemeChoice::add_own_candidates() {
  for (Candidate& own : own_candidates(agreed_.databases[0], cost_model_, options_.scheme,
                                       options_.security, lookups_)) {
    if (own.traffic.down <= options_.most_download_bytes) candidates_.push_back(std::move(own));
  }
  makers_.resize(candidates_.size(), {0});
  require_any();
}

void SchemeChoice::require_any() const {
  if (!candidates_.empty()) return;
  if (first_refusal_) std::rethrow_exception(first_refusal_);
  if (is_for_delta()) {
    fail(ErrorKind::kNotFound, "the server does not offer ", base_scheme_,
         " for the database's delta; it offers: ", join(offered_));
  }
  if (options_.scheme.empty() && !offered_.empty()) {
    fail(ErrorKind::kNotFound, "the server offers only ", join(offered_),
         ", which a quantum computer could break later; to accept that, name it with --scheme");
  }
  fail(ErrorKind::kNotFound, "the server does not offer the scheme ", quote(options_.scheme),
       " for this database; it offers: ", join(offered_));
}

Plan SchemeChoice::adopt(size_t choice) {
  const Candidate& candidate = candidates_[choice];
  Plan plan{agreed_.manifest, std::move(layout_), candidate.offer.scheme(),
            std::make_shared<const Candidate>(candidate)};
  plan.database_names.resize(parties_.size());
  plan.party_numbers.resize(parties_.size());
  for (const size_t party : parties_.present()) {
    plan.database_names[party] = agreed_.databases[party].name();
    plan.party_numbers[party] = agreed_.databases[party].party();
    if (makers_[choice].contains(party)) continue;
    parties_.leave_out(party,
                       {ErrorKind::kNotFound,
                        concat("it does not offer ", plan.scheme_name,
                               " with the others' parameters; check its --scheme and options")});
  }
  parties_.require(candidate.scheme->needed());
  return plan;
}

}  // namespace blindfetch
