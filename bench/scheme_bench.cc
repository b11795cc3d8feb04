#include "bench/scheme_bench.h"

#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "base/progress.h"
#include "base/stopwatch.h"
#include "bench/checked_server.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "bench/multiply_peak.h"
#include "bench/plain_reads.h"

namespace blindfetch::bench {
namespace {

uint64_t peak_rss_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss) * kKiB;
}

std::shared_ptr<const Database> generate(const SchemeBench& options) {
  if (options.leaves > 0) return generate_log(options.leaves);
  if (options.hashes > 0) return generate_hashes(options.hashes);
  return generate_database(options.size, options.slot_size);
}

// Seconds, a sample for each round.
struct Samples {
  std::vector<double> memory_reads;
  std::vector<double> disk_reads;
  std::vector<double> link_times;  // for the slower link to carry the tiles that cross it
  std::vector<double> batches;
  std::vector<double> scans;
  std::vector<double> resident_batches;
  std::vector<double> clients;
  std::vector<double> precomputed_shares;
  std::vector<double> peaks;  // in byte products a second
  bool direct = true;
};

// What is on disk crosses its link, and what is not on a GPU crosses the bus.
double link_seconds(Device& device, const Placement& placed, double disk_bytes_per_second) {
  const double disk = static_cast<double>(placed.disk) / disk_bytes_per_second;
  if (device.info().own_memory == 0) return disk;
  return std::max(disk,
                  static_cast<double>(placed.disk + placed.ram) / upload_bytes_per_second(device));
}

void add_streaming_figures(const Samples& samples, nlohmann::ordered_json& result) {
  result["disk_read_ms"] = median(samples.disk_reads) * 1e3;
  result["disk_read_direct"] = samples.direct;
  result["pass_ms"] = median(samples.batches) * 1e3;
  result["link_ms"] = median(samples.link_times) * 1e3;
  result["share_of_link"] = median(samples.link_times) / median(samples.batches);
  if (samples.resident_batches.empty()) return;
  result["resident_pass_ms"] = median(samples.resident_batches) * 1e3;
  result["pass_over_slower"] = median(samples.batches) / std::max(median(samples.disk_reads),
                                                                  median(samples.resident_batches));
}

}  // namespace

void run_scheme_bench(const SchemeBench& options, bool json, std::ostream& out) {
  CheckedServer server(options, options.limits);
  const Stopwatch building;
  const auto database = generate(options);
  const double build_seconds = building.seconds();
  const uint64_t build_peak = peak_rss_bytes();
  const v1::Manifest& manifest = database->manifest();
  const double prepare_seconds = server.prepare(database);

  // The warm-up reaches the server's peak memory, which is read before the plain reads allocate
  // any.
  const Round first = server.round(true);
  const bool limited = options.limits.memory || options.limits.gpu_memory;
  if (limited) server.round();
  const uint64_t peak = peak_rss_bytes();
  const auto device = choose_device(options.device).first();
  const MemoryRead memory_read(*device, database_bytes(manifest));

  // Under a limit, a second server has none, unless the machine is too small for that.
  std::optional<CheckedServer> resident;
  if (limited) {
    resident.emplace(options, HostLimits{});
    resident->prepare(database);
    resident->round();
    const Placement placed = resident->batcher.placement();
    if (placed.disk > 0 || (placed.gpu > 0 && placed.ram > 0)) resident.reset();
  }

  std::optional<MultiplyPeak> multiplier;
  if (options.scheme == "lwe" && !limited) multiplier.emplace(*device, options.device.threads);

  Samples samples;
  for (Progress progress("measuring", options.rounds); samples.batches.size() < options.rounds;) {
    samples.memory_reads.push_back(memory_read.seconds(*device));
    if (limited) {
      const DiskRead read = time_disk_read(database->file());
      samples.disk_reads.push_back(read.seconds);
      samples.direct = read.direct;
      samples.link_times.push_back(
          link_seconds(*device, server.batcher.placement(),
                       static_cast<double>(database->file_bytes()) / read.seconds));
    }
    if (multiplier) samples.peaks.push_back(multiplier->byte_products_per_second(0.05));
    if (const auto seconds = server.deployment.time_refill())
      samples.precomputed_shares.push_back(*seconds);
    const Round round = server.round();
    samples.batches.push_back(round.server_seconds);
    samples.scans.push_back(round.scan_seconds);
    samples.clients.push_back(round.client_seconds);
    if (resident) samples.resident_batches.push_back(resident->round().server_seconds);
    progress.advance(1);
  }

  const DeviceInfo info = device->info();
  const Placement placed = server.batcher.placement();
  const double query_seconds = median(samples.batches) / static_cast<double>(options.batch);
  const double read_seconds = median(samples.memory_reads);
  nlohmann::ordered_json result{
      {"scheme", options.scheme},
      {"size", database_bytes(manifest)},
      {"slot_size", manifest.slot_size()},
      {"batch", options.batch},
      {"device", info.kind},
      {"isa", info.isa},
      {"model", info.model},
      {"threads", options.device.threads},
      {"ms_per_query", query_seconds * 1e3},
      {"engine_ms_per_query", median(samples.scans) * 1e3 / static_cast<double>(options.batch)},
      {"plain_read_ms", read_seconds * 1e3},
      {"reads_per_query", query_seconds / read_seconds},
      {"build_s", build_seconds},
      {"prepare_s", prepare_seconds},
      {"prepare_reads", prepare_seconds / read_seconds},
      {"client_ms", median(samples.clients) * 1e3},
      {"bytes_up", first.traffic.up},
      {"bytes_down", first.traffic.down},
      {"key_bytes", first.key_bytes},
      {"peak_rss_bytes", peak},
      {"gpu_bytes", placed.gpu},
      {"ram_bytes", placed.ram},
      {"disk_bytes", placed.disk}};
  if (options.leaves > 0) {
    result["leaves"] = options.leaves;
    result["slots_per_lookup"] = manifest.slots_per_lookup();
    result["catalog_bytes"] = manifest.catalog_bytes();
  }
  if (options.hashes > 0) {
    result["hashes"] = options.hashes;
    result["slots_per_lookup"] = manifest.slots_per_lookup();
    result["bytes_per_hash"] =
        static_cast<double>(database->file_bytes()) / static_cast<double>(options.hashes);
    result["build_rss_bytes"] = build_peak;
  }
  if (multiplier) {
    const auto products = static_cast<double>(4 * (placed.gpu + placed.ram) * options.batch);
    result["peak_products_per_s"] = std::ranges::max(samples.peaks);
    result["share_of_peak"] =
        products / std::ranges::min(samples.batches) / std::ranges::max(samples.peaks);
  }
  if (!samples.precomputed_shares.empty()) {
    result["pool"] = server.deployment.registry(0).pools()[0].batch;
    result["ms_per_pair"] = median(samples.precomputed_shares) * 1e3;
    result["reads_per_pair"] = median(samples.precomputed_shares) / read_seconds;
  }
  if (limited) add_streaming_figures(samples, result);
  print_figures(result, json, out);
}

}  // namespace blindfetch::bench
