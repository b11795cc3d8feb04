#include "bench/sweep.h"

#include "base/progress.h"
#include "bench/checked_server.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"

namespace blindfetch::bench {
namespace {

// Parties work side by side, and all their bytes cross the client's one link. Nothing overlaps.
Json measure(const SchemeBench& options, const std::shared_ptr<const Database>& database,
             double link_mbit) {
  CheckedServer server(options, {});
  server.prepare(database);
  const Round first = server.round(true);
  std::vector<double> servers;
  std::vector<double> clients;
  while (servers.size() < options.rounds) {
    const Round round = server.round();
    servers.push_back(round.server_seconds * 1e3);
    clients.push_back(round.client_seconds * 1e3);
  }
  const auto total_ms = [&](uint64_t bytes) {
    return median(servers) + median(clients) + (static_cast<double>(bytes) * 8 / link_mbit / 1e3);
  };
  const uint64_t bytes = first.traffic.total() - first.key_bytes;
  return {{"records", database->manifest().record_count()},
          {"scheme", options.scheme},
          {"server_ms", median(servers)},
          {"client_ms", median(clients)},
          {"bytes", bytes},
          {"key_bytes", first.key_bytes},
          {"online_ms", total_ms(bytes)},
          {"with_keys_ms", total_ms(first.traffic.total())}};
}

Json measure_all(const SchemeBench& options, const Sweep& sweep) {
  Progress progress("measuring",
                    (((sweep.most_power - sweep.least_power) / 2) + 1) * sweep.schemes.size());
  Json points = Json::array();
  for (uint32_t power = sweep.least_power; power <= sweep.most_power; power += 2) {
    const auto database = generate_array(uint64_t{1} << power, sweep.record_size);
    for (const std::string& scheme : sweep.schemes) {
      SchemeBench one = options;
      one.scheme = scheme;
      points.push_back(measure(one, database, sweep.link_mbit));
      progress.advance(1);
    }
  }
  return points;
}

}  // namespace

void run_sweep(const SchemeBench& options, const Sweep& sweep, bool json, std::ostream& out) {
  named_schemes(sweep.schemes, {});  // refuses an unknown one before any work
  if (sweep.least_power > sweep.most_power) fail(ErrorKind::kInput, "--from is past --to");
  const Json points = measure_all(options, sweep);
  if (!json) {
    print_table(points, out);
    return;
  }
  const DeviceInfo info = choose_device(options.device).first()->info();
  print_figures({{"device", info.kind},
                 {"isa", info.isa},
                 {"model", info.model},
                 {"threads", options.device.threads},
                 {"record_size", sweep.record_size},
                 {"link_mbit", sweep.link_mbit},
                 {"points", points}},
                json, out);
}

}  // namespace blindfetch::bench
