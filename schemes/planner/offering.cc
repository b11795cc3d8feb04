#include "schemes/planner/offering.h"

#include <algorithm>

#include "schemes/planner/choice.h"

namespace blindfetch {
namespace {

class Shortlist {
 public:
  Shortlist(const v1::Manifest& manifest, const Goal& goal) : goal_(goal) {
    *database_.mutable_manifest() = manifest;
  }

  // Nothing where the scheme cannot serve the database.
  std::optional<Option> weigh(const char* name, const SchemeOptions& options) {
    try {
      database_.set_dynamic(options.dynamic);
      return Option(database_, server_scheme_named(name).offer(database_.manifest(), options), {},
                    1);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput) throw;
      return std::nullopt;
    }
  }

  double score(const std::optional<Option>& option, const Link& link) const {
    Goal goal = goal_;
    goal.link = link;
    return option ? goal.score(option->forecast(goal)) : HUGE_VAL;
  }

  // Whether it would be well ahead of all the others on one of the links.
  bool gains(const std::optional<Option>& option, std::span<const std::optional<Option>> others,
             std::span<const Link> links) const {
    return std::ranges::any_of(links, [&](const Link& link) {
      return std::ranges::all_of(others, [&](const std::optional<Option>& other) {
        return 1.2 * score(option, link) < score(other, link);
      });
    });
  }

 private:
  v1::Database database_;
  Goal goal_;
};

// `lwe` shares its passes best and needs least memory, so `xpir` must be clearly ahead of it.
std::optional<Option> main_option(Shortlist& list, const Link& link, SchemeOptions& options) {
  constexpr double kLead = 1.25;
  constexpr double kLeadSeconds = 0.02;
  std::optional<Option> best = list.weigh("xpir", options);
  SchemeOptions dynamic = options;
  dynamic.dynamic = true;
  std::optional<Option> unprepared = list.weigh("xpir", dynamic);
  if (kLead * list.score(unprepared, link) < list.score(best, link)) best = std::move(unprepared);
  std::optional<Option> lwe =
      options.any_for_hypercubes() ? std::nullopt : list.weigh("lwe", options);
  if (lwe && (list.score(lwe, link) <= kLead * list.score(best, link) ||
              list.score(lwe, link) - list.score(best, link) <= kLeadSeconds)) {
    return lwe;
  }
  options.dynamic = best && best->is_dynamic;
  return best;
}

}  // namespace

Offering choose_offering(const OfferPolicy& policy, const v1::Manifest& manifest, uint64_t memory,
                         bool is_partition) {
  const Wishes& wishes = policy.wishes;
  const Goal goal{.link = wishes.link(),
                  .objective = wishes.objective.value_or(Objective::kLatency),
                  .dynamic = policy.options.dynamic,
                  .memory = memory};
  SchemeOptions options = policy.options;
  if (wishes.any()) options.goal = std::make_shared<const Goal>(goal);
  if (!policy.schemes.empty()) return {policy.schemes, options};
  if (options.party != 0 || options.field) return {named_schemes({"goldberg"}, options), options};
  if (options.depth) return {named_schemes({"fold", "trivial"}, options), options};
  if (options.children != 0 || options.subtrees != 0) {
    return {named_schemes({"dj", "trivial"}, options), options};
  }

  Shortlist list(manifest, goal);
  const std::vector<Link> links =
      wishes.up || wishes.down ? std::vector{goal.link} : plausible_links();
  std::vector<std::optional<Option>> chosen{list.weigh("trivial", options)};
  std::vector<std::string> names;
  const std::optional<Option> main = main_option(list, goal.link, options);
  if (!main || !is_partition || list.gains(main, chosen, links)) {
    names.push_back(main ? main->offer.scheme() : "xpir");  // whose refusal has the reason
    chosen.push_back(main);
  }
  // Others are for slow links. They must leave memory, and a stranger's query must not be long.
  constexpr double kMostSeconds = 5;
  uint64_t resident = main ? main->estimate.resident_bytes : 0;
  std::vector<const char*> others;
  if (!options.any_for_hypercubes()) others = {"seal"};
  if (!others.empty() && database_bytes(manifest) <= 4 * kMiB) others = {"paillier", "dj", "seal"};
  for (const char* name : others) {
    const std::optional<Option> option = list.weigh(name, options);
    if (!option || !list.gains(option, chosen, links) ||
        option->forecast(goal).answer > kMostSeconds ||
        (option->estimate.resident_bytes > 0 &&
         resident + option->estimate.resident_bytes > memory / 2)) {
      continue;
    }
    resident += option->estimate.resident_bytes;
    names.emplace_back(name);
    chosen.push_back(option);
  }
  names.emplace_back("trivial");
  return {named_schemes(names, options), options};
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
