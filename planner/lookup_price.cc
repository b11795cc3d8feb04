#include "planner/lookup_price.h"

#include "planner/candidates.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

table::Price lookup_price(const v1::Manifest& sizes) {
  const CostModel cost_model{.objective = Objective::kResources};
  v1::Database database;
  *database.mutable_manifest() = sizes;
  table::Price least{HUGE_VAL, 0};
  for (const char* name : {"lwe", "trivial"}) {
    try {
      Candidate candidate(database, server_scheme_named(name).offer(sizes), {},
                          lookups_per_key(sizes));
      candidate.estimate.bytes_down += sizes.catalog_bytes();
      const double score = cost_model.score(candidate.forecast(cost_model));
      if (score < least.score) least = {score, candidate.traffic.total() + sizes.catalog_bytes()};
    } catch (const Error&) {
      continue;  // the scheme cannot serve that shape
    }
  }
  return least;
}

}  // namespace blindfetch
