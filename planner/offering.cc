#include "planner/offering.h"

#include <algorithm>

#include "crypto/security.h"
#include "planner/candidates.h"

namespace blindfetch {
namespace {

class Shortlist {
 public:
  Shortlist(const v1::Manifest& manifest, const CostModel& cost_model) : cost_model_(cost_model) {
    *database_.mutable_manifest() = manifest;
  }

  // Returns the scheme's candidate for one look-up, or nothing if it cannot serve the database.
  std::optional<Candidate> weigh(std::string_view name, const SchemeOptions& options) {
    try {
      database_.set_dynamic(options.dynamic);
      return Candidate(database_, server_scheme_named(name).offer(database_.manifest(), options),
                       {}, 1);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput) throw;
      return std::nullopt;
    }
  }

  double score(const std::optional<Candidate>& candidate, const Link& link) const {
    CostModel cost_model = cost_model_;
    cost_model.link = link;
    return candidate ? cost_model.score(candidate->forecast(cost_model)) : HUGE_VAL;
  }

  // Returns whether the candidate would be well ahead of all the others on one of the links.
  bool gains(const std::optional<Candidate>& candidate,
             std::span<const std::optional<Candidate>> others, std::span<const Link> links) const {
    return std::ranges::any_of(links, [&](const Link& link) {
      return std::ranges::all_of(others, [&](const std::optional<Candidate>& other) {
        return 1.2 * score(candidate, link) < score(other, link);
      });
    });
  }

 private:
  v1::Database database_;
  CostModel cost_model_;
};

bool fits(const std::optional<Candidate>& candidate, uint64_t room) {
  return candidate && (candidate->is_dynamic || candidate->estimate.resident_bytes <= room);
}

// Whether the operator has given an option that `xpir` takes, and so wants that scheme.
bool is_for_xpir(const SchemeOptions& options) {
  return options.dynamic || std::ranges::any_of(options.given, [](const OptionValue& given) {
           return server_scheme_named("xpir").takes(*given.option);
         });
}

// Chooses between `lwe` and `xpir`, and sets `options.dynamic` to suit. `lwe` gains most from
// shared scans and needs least memory, so `xpir` must be clearly ahead of it.
std::optional<Candidate> main_candidate(Shortlist& list, const Link& link, uint64_t room,
                                        SchemeOptions& options) {
  constexpr double kLead = 1.25;
  constexpr double kLeadSeconds = 0.02;
  std::optional<Candidate> best = list.weigh("xpir", options);
  SchemeOptions dynamic = options;
  dynamic.dynamic = true;
  std::optional<Candidate> unprepared = list.weigh("xpir", dynamic);
  if (!fits(best, room) || kLead * list.score(unprepared, link) < list.score(best, link)) {
    best = std::move(unprepared);
  }
  std::optional<Candidate> lwe = is_for_xpir(options) ? std::nullopt : list.weigh("lwe", options);
  if (fits(lwe, room) && (list.score(lwe, link) <= kLead * list.score(best, link) ||
                          list.score(lwe, link) - list.score(best, link) <= kLeadSeconds)) {
    return lwe;
  }
  options.dynamic = best && best->is_dynamic;
  return best;
}

// Returns a limit on what is prepared for a database, if that keeps it on the GPUs or else in
// memory, with a tenth to spare for working. There are few steps, so that the shape, and with it
// the cache, does not follow small changes in what is free.
uint64_t fitting_bytes(uint64_t bytes, const Capacity& capacity) {
  for (const uint64_t memory : {capacity.on_gpus, capacity.all}) {
    for (const uint64_t percent : {167U, 135U, 120U, 110U}) {
      const uint64_t limit = (bytes / 100 * percent) + (48 * kMiB);
      if (limit <= memory / 10 * 9) return limit;
    }
  }
  return UINT64_MAX;
}

// Some schemes prepare many megabytes for the smallest of tables, and there may be a thousand
// partitions. All the partitions share a fixed budget for that overhead.
void drop_oversized(std::vector<ServerScheme>& schemes, Shortlist& list,
                    const SchemeOptions& options, uint64_t bytes, size_t partitions) {
  std::erase_if(schemes, [&](const ServerScheme& scheme) {
    if (scheme.several_parties) return false;  // they hold the slots as they are
    return !fits(list.weigh(scheme.name, options), (8 * bytes) + (256 * kMiB / partitions));
  });
}

}  // namespace

std::vector<ServerScheme> schemes_named_by_options(const OfferPolicy& policy) {
  const SchemeOptions& options = policy.options;
  if (!policy.schemes.empty()) return policy.schemes;
  if (options.party != 0) {
    const bool suits_dpf =
        options.parties == 2 && options.given.empty() && options.security == kSecurityLevels[0];
    return suits_dpf ? named_schemes({"dpf", "goldberg"}, options)
                     : named_schemes({"goldberg"}, options);
  }
  for (const SchemeOption* option : all_scheme_options()) {
    if (!options.has(*option) || option->implies.empty()) continue;
    std::vector<std::string> names{std::string(option->implies)};
    if (!server_scheme_named(names[0]).several_parties) names.emplace_back("trivial");
    return named_schemes(names, options);
  }
  return {};
}

Offering choose_offering(const OfferPolicy& policy, const v1::Manifest& manifest,
                         const Capacity& capacity, size_t partitions) {
  const uint64_t memory = capacity.all;
  const Preferences& preferences = policy.preferences;
  const CostModel cost_model{.link = preferences.link(),
                             .objective = preferences.objective.value_or(Objective::kLatency),
                             .dynamic = policy.options.dynamic,
                             .memory = memory};
  SchemeOptions options = policy.options;
  if (preferences.any()) options.cost_model = std::make_shared<const CostModel>(cost_model);
  const uint64_t bytes = database_bytes(manifest);
  options.most_resident_bytes = fitting_bytes(bytes, capacity);
  const bool is_partition = partitions > 0;
  // A pool would be larger than such a partition, whose scan takes no time.
  if (is_partition && bytes < 16 * kMiB) options.may_precompute = false;
  Shortlist list(manifest, cost_model);
  std::vector<ServerScheme> named = schemes_named_by_options(policy);
  // Beside `dpf`, `goldberg` is for clients that will not rest on AES. It needs a copy of its own.
  if (policy.schemes.empty() && options.party != 0 && bytes * policy.databases > memory / 4)
    named.resize(1);
  if (is_partition) drop_oversized(named, list, options, bytes, partitions);
  for (const ServerScheme& scheme : named) options.offered.push_back(scheme.name);
  if (!named.empty()) return {named, options};

  // The budget for all prepared data. It is what `lwe` allows itself, but many small databases
  // share the fixed part.
  uint64_t room =
      (bytes / 3 * 5) + (is_partition ? 0 : std::min(48 * kMiB, 96 * kMiB / policy.databases));
  options.most_resident_bytes = std::min(options.most_resident_bytes, room);
  const std::vector<Link> links =
      preferences.up || preferences.down ? std::vector{cost_model.link} : plausible_links();
  std::vector<std::optional<Candidate>> chosen{list.weigh("trivial", options)};
  std::vector<ServerScheme> schemes;
  const std::optional<Candidate> main = main_candidate(list, cost_model.link, room, options);
  if (!main || !is_partition || list.gains(main, chosen, links)) {
    // If neither scheme can serve the database, `xpir` is listed so that its refusal gives the
    // reason.
    schemes.push_back(server_scheme_named(main ? main->offer.scheme() : "xpir"));
    chosen.push_back(main);
  }

  // Further schemes are added for slow links. They must leave memory free, and must not let any
  // client's query occupy the server for long.
  constexpr double kMostSeconds = 5;
  room = std::min(room, memory / 2);
  room -= main && !main->is_dynamic ? std::min(room, main->estimate.resident_bytes) : 0;
  std::vector<const char*> others;
  if (!is_for_xpir(options)) others = {"seal"};
  if (!others.empty() && bytes <= 4 * kMiB && !is_partition) others = {"seal", "paillier", "dj"};
  for (const char* name : others) {
    const std::optional<Candidate> candidate = list.weigh(name, options);
    if (!candidate || !fits(candidate, room) || !list.gains(candidate, chosen, links) ||
        candidate->forecast(cost_model).answer > kMostSeconds) {
      continue;
    }
    room -= std::min(room, candidate->estimate.resident_bytes);
    schemes.push_back(server_scheme_named(name));
    chosen.push_back(candidate);
  }
  schemes.push_back(server_scheme_named("trivial"));
  return {schemes, options};
}

Offering choose_delta_offering(const Offering& base, const v1::Manifest& delta) {
  Offering offering{{}, base.options};
  offering.options.may_precompute = false;  // its scan takes no time, and there may be many kept
  v1::Database database;
  *database.mutable_manifest() = delta;
  const auto beats_downloading = [&](const ServerScheme& scheme) {
    try {
      const Candidate one(database, scheme.offer(delta, offering.options), {.least_security = 0},
                          1);
      return one.traffic.total() < database_bytes(delta);
    } catch (const Error&) {
      return false;  // the options may fix a shape that suits only the base
    }
  };
  for (const ServerScheme& scheme : base.schemes) {
    if (scheme.several_parties || beats_downloading(scheme)) offering.schemes.push_back(scheme);
  }
  if (!std::ranges::all_of(base.schemes, &ServerScheme::several_parties)) {
    offering.schemes.push_back(server_scheme_named("trivial"));
  }
  return offering;
}

std::optional<v1::ClientLimits> client_limits(const OfferPolicy& policy) {
  std::optional<v1::ClientLimits> limits = policy.client_limits;
  if (!limits) return limits;
  limits->set_security(policy.options.security);
  for (const ServerScheme& scheme : policy.schemes.empty() ? server_schemes() : policy.schemes) {
    if (find_client_scheme(scheme.name)->propose != nullptr) {
      limits->add_schemes(std::string(scheme.name));
    }
  }
  if (limits->schemes().empty() || policy.options.party != 0) {
    fail(
        ErrorKind::kInput,
        "--client-driven applies to xpir, seal, paillier and dj; name one of them in --scheme, and "
        "leave out --party");
  }
  return limits;
}

}  // namespace blindfetch
