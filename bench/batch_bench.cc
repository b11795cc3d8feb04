#include "bench/batch_bench.h"

#include "bench/checked_server.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "bench/plain_reads.h"

namespace blindfetch::bench {
namespace {

// With a query for each key, the clients are separate, and their figures are added up.
Json time_keys(const SchemeBench& options, const std::shared_ptr<const Database>& database) {
  CheckedServer server(options, options.limits);
  const double prepare_seconds = server.prepare(database);
  const bool is_coded = database->manifest().has_batch();
  if (is_coded && server.deployment.registry(0).describe().databases(0).batch_offers().empty()) {
    fail(ErrorKind::kInput, options.scheme, " offers no batches of ", options.batch,
         " keys for this database; raise --keys or --size, or name another --scheme");
  }
  const Round first = server.round(true);
  const auto device = choose_device(options.device).first();
  const MemoryRead memory_read(*device, database_bytes(database->manifest()));
  std::vector<double> reads;
  std::vector<double> servers;
  std::vector<double> clients;
  while (reads.size() < options.rounds) {
    reads.push_back(memory_read.seconds(*device));
    const Round round = server.round();
    servers.push_back(round.server_seconds);
    clients.push_back(round.client_seconds);
  }
  const uint64_t streams = is_coded ? 1 : options.batch;
  const Placement placed = server.batcher.placement();
  return {{"scheme", options.scheme},
          {"way", is_coded ? "batch code" : "a query a key"},
          {"keys", options.batch},
          {"bytes_up", streams * first.traffic.up},
          {"bytes_down", streams * first.traffic.down},
          {"server_ms", median(servers) * 1e3},
          {"reads", median(servers) / median(reads)},
          {"client_ms", static_cast<double>(streams) * median(clients) * 1e3},
          {"memory_bytes", placed.gpu + placed.ram + placed.disk},
          {"prepare_s", prepare_seconds}};
}

}  // namespace

void run_batch_bench(const SchemeBench& options, const BatchBench& batch, bool json,
                     std::ostream& out) {
  if (options.size < batch.record_size) {
    fail(ErrorKind::kInput, "--record-size must be at most --size");
  }
  for (const std::string& scheme : batch.schemes) server_scheme_named(scheme);
  const uint64_t records = options.size / batch.record_size;
  const std::array databases{generate_array(records, batch.record_size),
                             generate_array(records, batch.record_size, 0, 0, batch.keys)};
  SchemeBench each = options;
  each.batch = batch.keys;
  each.rounds = batch.rounds;
  Json rows = Json::array();
  for (const std::string& scheme : batch.schemes) {
    each.scheme = scheme;
    for (const auto& database : databases) rows.push_back(time_keys(each, database));
  }
  if (json) {
    out << rows.dump() << '\n';
  } else {
    print_table(rows, out);
  }
}

}  // namespace blindfetch::bench
