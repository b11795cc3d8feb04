#include "planner/candidates.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace blindfetch {

Candidate::Candidate(const v1::Database& database, const v1::Offer& offer,
                     const ThreatModel& threat_model, size_t lookups, bool is_own)
    : offer(offer),
      scheme(open_offer(database.manifest(), offer, threat_model)),
      open(open_message(database, offer)),
      is_own(is_own),
      is_dynamic(is_own || database.dynamic()) {
  open.set_own_parameters(is_own);
  traffic = get_traffic(*scheme, open, lookups);
  const size_t streams = 1 + ((std::max<size_t>(lookups, 1) - 1) / scheme->lookups_per_stream());
  estimate = scheme->estimate(std::max<size_t>(1, divide_up(lookups, streams)));
  for (Work* work : {&estimate.ask, &estimate.answer, &estimate.decode, &estimate.import}) {
    *work = *work * streams;
  }
  estimate.bytes_up = traffic.up;
  estimate.bytes_down = traffic.down;
  is_dynamic = is_dynamic && estimate.import[Unit::kFileRead] > 0;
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
      Candidate candidate(database, offer, {}, lookups, true);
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
  if (!link_is_given && frugal.offer.scheme() == "trivial") return frugal;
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
