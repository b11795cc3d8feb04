#include "bench/report/grid.h"

#include "base/stopwatch.h"
#include "bench/checked_server.h"
#include "bench/median.h"
#include "bench/plain_reads.h"
#include "planner/candidates.h"

namespace blindfetch::bench {
namespace {

// A round holds every message of its batch, some of them twice.
constexpr uint64_t kMostTraffic = 2 * kGiB;

Json place_of(const SchemeBench& options, size_t batch) {
  return {{"scheme", options.scheme},
          {"device", options.device.kind},
          {"size", options.size},
          {"slot_size", options.slot_size},
          {"batch", batch}};
}

// What the optimizer expects of a look-up, so that nothing hopeless is prepared.
Candidate foretell(const SchemeBench& options, const Database& database) {
  v1::Database described;
  *described.mutable_manifest() = database.manifest();
  const ServerScheme scheme = server_scheme_named(options.scheme);
  const v1::Offer offer =
      scheme.offer(database.manifest(), party_options(scheme, options.scheme_options, 0));
  ThreatModel threat_model = least_threat_model(offer);
  threat_model.least_cover_bytes = 0;
  return {described, offer, threat_model, 1};
}

struct Samples {
  std::vector<double> reads;
  std::vector<double> batches;
  std::vector<double> clients;
  Round last;
  double round_seconds = 0;  // of the last, with all its clients and parties, and no pool's refill
};

// The first round warms up, and counts only where there is no time for another.
Samples take_rounds(CheckedServer& server, size_t batch, const std::function<double()>& read,
                    const Report& report) {
  server.set_batch(batch);
  server.deployment.wait_for_pools();
  const Stopwatch all;
  Samples samples;
  for (size_t round = 0; round <= report.rounds; ++round) {
    if (round > 0 && all.seconds() + samples.round_seconds > report.patience) break;
    if (round == 1) samples = {};
    samples.reads.push_back(read());
    samples.last = server.round(round == 0);
    samples.round_seconds =
        (samples.last.server_seconds * static_cast<double>(server.deployment.parties())) +
        (samples.last.client_seconds * static_cast<double>(batch));
    samples.batches.push_back(samples.last.server_seconds);
    samples.clients.push_back(samples.last.client_seconds);
  }
  return samples;
}

}  // namespace

void measure_batches(const SchemeBench& options, const std::shared_ptr<const Database>& database,
                     const Report& report, Json& points, Json& skipped) {
  const auto skip = [&](size_t batch, const std::string& reason) {
    skipped.push_back(place_of(options, batch));
    skipped.back()["reason"] = reason;
  };
  const auto device = choose_device(options.device).first();
  const MemoryRead memory(*device, database_bytes(database->manifest()));
  CheckedServer server(options, {});
  double seconds_each = 0;
  uint64_t bytes_each = 0;
  std::optional<double> prepare_seconds;
  for (const size_t batch : report.batches) {
    try {
      if (!prepare_seconds) {
        const Candidate candidate = foretell(options, *database);
        const Forecast times = candidate.forecast({});
        seconds_each = times.ask + times.answer + times.decode;
        bytes_each = candidate.traffic.total();
      }
      if (seconds_each * static_cast<double>(batch) > report.patience) {
        skip(batch, "it would take longer than --patience");
        return;
      }
      if (!product_within(batch, bytes_each, kMostTraffic)) {
        skip(batch, "its messages would pass " + format_size(kMostTraffic));
        return;
      }
      if (!prepare_seconds) prepare_seconds = server.prepare(database);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput) throw;
      skip(batch, error.what());
      return;
    }
    const Samples samples =
        take_rounds(server, batch, [&] { return memory.seconds(*device); }, report);
    seconds_each = samples.round_seconds / static_cast<double>(batch);
    const double query = median(samples.batches) / static_cast<double>(batch);
    points.push_back(place_of(options, batch));
    points.back().update({{"rounds", samples.batches.size()},
                          {"ms_per_query", query * 1e3},
                          {"reads_per_query", query / median(samples.reads)},
                          {"gb_per_s", static_cast<double>(options.size) / query / 1e9},
                          {"prepare_s", *prepare_seconds},
                          {"client_ms", median(samples.clients) * 1e3},
                          {"bytes_up", samples.last.traffic.up},
                          {"bytes_down", samples.last.traffic.down},
                          {"disk_bytes", server.batcher.placement().disk}});
  }
}

}  // namespace blindfetch::bench
