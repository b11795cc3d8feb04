// A delta in the summaries that `inspect` and `plan` print.
#pragma once

#include "cli/common/summary.h"
#include "host/storage/snapshot.h"
#include "planner/offering.h"

namespace blindfetch {

// Adds a snapshot's delta, if it has one, to the summary of its base. It is offered as a server
// with these options would offer it under the summary's schemes.
inline void add_offered_delta(Summary& summary, const Snapshot& snapshot,
                              const SchemeOptions& options) {
  if (!snapshot.delta) return;
  Offering base{{}, options};
  for (const SchemeLine& line : summary.lines) {
    if (line.candidate) base.schemes.push_back(server_scheme_named(line.scheme));
  }
  v1::Database described;
  described.set_name(summary.database.name());
  described.set_parties(options.parties);
  const v1::Manifest& manifest = *described.mutable_manifest() = snapshot.delta->manifest();
  for (const ServerScheme& scheme : choose_delta_offering(base, manifest).schemes) {
    try {
      *described.add_offers() = scheme.offer(manifest, options);
    } catch (const Error& error) {
      SchemeLine& line = *std::ranges::find(summary.lines, scheme.name, &SchemeLine::scheme);
      line = {line.scheme, std::nullopt, error.what(), line.is_offered};
    }
  }
  summary.add_delta(described);
}

}  // namespace blindfetch
