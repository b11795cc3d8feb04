#include "planner/candidates.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "schemes/batch/client.h"

namespace blindfetch {

namespace {

// Adds all the streams of some look-ups under one candidate to another's totals.
void add_streams(const Candidate& way, size_t lookups, Candidate& total) {
  const SchemeClient& scheme = *way.scheme;
  const size_t streams = 1 + ((std::max<size_t>(lookups, 1) - 1) / scheme.lookups_per_stream());
  const Estimate each = scheme.estimate(std::max<size_t>(1, divide_up(lookups, streams)));
  Estimate& sum = total.estimate;
  for (Work Estimate::* const work :
       {&Estimate::ask, &Estimate::answer, &Estimate::decode, &Estimate::import}) {
    sum.*work += each.*work * streams;
  }
  sum.resident_bytes = std::max(sum.resident_bytes, each.resident_bytes);
  sum.working_bytes = std::max(sum.working_bytes, each.working_bytes);
  total.traffic += get_traffic(scheme, way.open, lookups);
  sum.bytes_up = total.traffic.up;
  sum.bytes_down = total.traffic.down;
}

}  // namespace

Candidate::Candidate(const v1::Database& database, const v1::Offer& offer,
                     const ThreatModel& threat_model, size_t lookups, OfferKind kind)
    : offer(offer),
      scheme((kind == OfferKind::kBatch ? batch::open_batch_offer : open_offer)(
          database.manifest(), offer, threat_model)),
      open(open_message(database, offer)),
      is_own(kind == OfferKind::kOwn),
      is_dynamic(is_own || database.dynamic()) {
  open.set_own_parameters(is_own);
  open.set_batch(kind == OfferKind::kBatch);
  add_streams(*this, lookups, *this);
  is_dynamic = is_dynamic && estimate.import[Unit::kFileRead] > 0;
}

void Candidate::use_batches(Candidate candidate, size_t lookups) {
  batch = std::make_shared<const Candidate>(std::move(candidate));
  const size_t full = batch_size(lookups);
  if (full == 0) return;
  const size_t rest = lookups % full - batch_size(lookups % full);
  uses_batches = true;
  traffic = {};
  estimate = {};
  add_streams(*batch, lookups - rest, *this);
  if (rest > 0) add_streams(*this, rest, *this);
}

size_t Candidate::batch_size(size_t left) const {
  if (!batch) return 0;
  const size_t count = std::min(left, batch->scheme->lookups_per_stream());
  const uint64_t together = get_traffic(*batch->scheme, batch->open, count).total();
  return together < get_traffic(*scheme, open, count).total() ? count : 0;
}

Forecast Candidate::forecast(CostModel cost_model) const {
  cost_model.dynamic = is_dynamic;
  return cost_model.forecast(estimate);
}

CostModel cost_model_for(const v1::DescribeResponse& server, const Preferences& preferences) {
  return {.link = preferences.link(),
          .objective = preferences.objective.value_or(Objective::kLatency),
          .server = Calibration::from(server.speeds()),
          .disk_share = server.disk_share() > 0 ? std::min(server.disk_share(), 1.0) : 0};
}

CostModel limited(CostModel cost_model, const v1::ClientLimits& limits) {
  cost_model.dynamic = true;
  cost_model.most_seconds = limits.seconds();
  cost_model.most_working_bytes = limits.memory_bytes();
  return cost_model;
}

bool is_wanted(std::string_view scheme, std::string_view named) {
  if (!named.empty()) return scheme == named;
  const ClientScheme* known = find_client_scheme(scheme);
  return known == nullptr || !known->must_be_named;
}

bool is_wanted_for_delta(std::string_view scheme, std::string_view base_scheme,
                         std::string_view named) {
  return base_scheme == "trivial" ? is_wanted(scheme, named)
                                  : scheme == base_scheme || scheme == "trivial";
}

std::vector<Candidate> own_candidates(const v1::Database& database, const CostModel& cost_model,
                                      std::string_view scheme, uint32_t security, size_t lookups) {
  const v1::ClientLimits& limits = database.client_limits();
  CostModel within = limited(cost_model, limits);
  within.lookups = std::clamp<size_t>(lookups, 1, 64);
  // The server checks one look-up, by a sum that may round another way.
  CostModel checked = within;
  checked.lookups = 1;
  checked.most_seconds *= 0.99;
  SchemeOptions wanted{.security = std::max(security, limits.security()), .dynamic = true};
  std::vector<Candidate> candidates;
  std::set<std::string> tried;
  for (const std::string& name : limits.schemes()) {
    const ClientScheme* known = find_client_scheme(name);
    if (known == nullptr || known->propose == nullptr || !is_wanted(name, scheme) ||
        !tried.insert(name).second) {
      continue;
    }
    for (const CostModel& searched : {within, checked}) {
      wanted.cost_model = std::make_shared<const CostModel>(searched);
      v1::Offer offer;
      offer.set_scheme(name);
      offer.set_revision(known->revision);
      try {
        offer.set_parameters(known->propose(database.manifest(), wanted));
      } catch (const Error&) {
        break;  // none of its shapes is within the limits
      }
      Candidate candidate(database, offer, {}, lookups, OfferKind::kOwn);
      if (checked.score(candidate.scheme->estimate(1)) == HUGE_VAL) continue;
      candidates.push_back(std::move(candidate));
      break;
    }
  }
  return candidates;
}

const Candidate& best_candidate(std::span<const Candidate> candidates, const CostModel& cost_model,
                                bool link_is_given) {
  const Candidate& frugal = *std::ranges::min_element(
      candidates, {}, [](const Candidate& candidate) { return candidate.traffic.total(); });
  if (!link_is_given && (frugal.offer.scheme() == "trivial" || frugal.uses_batches)) return frugal;
  const double slack = link_is_given || cost_model.objective == Objective::kCost ? 0 : 0.025;
  const auto score = [&](const Candidate& candidate) {
    return cost_model.score(candidate.forecast(cost_model));
  };
  const double enough = score(*std::ranges::min_element(candidates, {}, score)) + slack;
  return *std::ranges::min_element(candidates, {}, [&](const Candidate& candidate) {
    return std::pair(score(candidate) > enough, candidate.traffic.total());
  });
}

std::vector<Link> plausible_links() {
  std::vector<Link> links;
  for (const double bits : {1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10}) {
    links.insert(links.end(), {{bits / 8, bits / 8}, {bits / 8, bits * 20 / 8}});
  }
  return links;
}

}  // namespace blindfetch
