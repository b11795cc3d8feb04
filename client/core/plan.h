// How to fetch from one version of a database. It depends on the number of keys, not on the keys.
#pragma once

#include "client/core/lookup.h"
#include "client/core/version_quorum.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

struct Plan {
  v1::Manifest manifest;
  std::unique_ptr<Layout> layout;
  std::string scheme_name;
  std::shared_ptr<const SchemeClient> scheme;
  std::vector<v1::Open> opens;  // for each party
};

// Fails with kInput, naming the option, if a command would download more than it may.
void require_budget(uint64_t bytes, uint64_t most_bytes);

// Of the offers that enough parties make, takes the one that most do, then the one that relies on
// the fewest, and then the optimizer's choice. Leaves out the parties that do not make
// it.
Plan make_plan(AgreedVersion agreed, Parties& parties, ThreatModel threat_model,
               const LookupOptions& options, size_t lookups);

}  // namespace blindfetch
