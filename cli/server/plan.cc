// `blindfetch-server plan`: what each scheme would take, without preparing any.
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/common/summary.h"
#include "cli/server/commands.h"
#include "cli/server/delta_summary.h"
#include "layouts/layout.h"
#include "layouts/registry.h"
#include "planner/batches.h"
#include "schemes/batch/server.h"
#include "server/calibration.h"
#include "server/source.h"

namespace blindfetch {

void plan_command(const ServeOptions& options, bool json) {
  const OfferPolicy policy = options.policy();
  Source source(options.paths[0], options.build);
  const Snapshot snapshot = source.load(std::cerr);
  const v1::Manifest& manifest = snapshot.base->manifest();
  open_layout(manifest);
  const DeviceChoice devices = choose_device(options.device);
  if (!devices.warning.empty()) std::cerr << printable(devices.warning) << '\n';
  Batcher batcher(devices, {}, options.limits);
  const Offering offering = choose_offering(policy, manifest, batcher.capacity());

  v1::Database description;
  description.set_name(source.name());
  description.set_dynamic(offering.options.dynamic);
  *description.mutable_manifest() = manifest;
  SchemeOptions among_parties = offering.options;
  if (among_parties.party == 0) {
    among_parties.party = 1;
    among_parties.parties = 2;
  }
  std::vector<SchemeLine> lines;
  for (const ServerScheme& scheme : policy.schemes.empty() ? server_schemes() : policy.schemes) {
    SchemeLine& line = lines.emplace_back(SchemeLine{std::string(scheme.name)});
    try {
      line = weigh_offer(description, scheme.offer(manifest, among_parties), among_parties.parties);
      if (manifest.has_batch() && batch::serves_batches(scheme)) {
        line.batch = weigh_batches(scheme, description, among_parties);
      }
    } catch (const Error& error) {
      (line.candidate || !line.refusal.empty() ? line.batch_refusal : line.refusal) = error.what();
    }
    line.is_offered = std::ranges::count(offering.schemes, scheme.name, &ServerScheme::name) > 0;
  }
  const CostModel cost_model{
      .link = options.preferences.link(),
      .objective = options.preferences.objective.value_or(Objective::kLatency),
      .client = client_calibration(),
      .server = server_calibration(batcher, options),
      .memory = batcher.capacity().all};
  Summary summary{description, lines, cost_model, true,
                  options.schemes.size() == 1 ? options.schemes[0] : ""};
  add_offered_delta(summary, snapshot, among_parties);
  std::cout << (json ? json_line(summary.json()) : summary.text());
}

}  // namespace blindfetch
