#include "bench/served/comparison.h"

#include <sys/resource.h>

#include <fstream>

#include "bench/percentile.h"

namespace blindfetch::bench {
namespace {

// Returns the processor time of all this process's threads, in the system and out of it.
double process_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

size_t process_threads() {
  std::ifstream status("/proc/self/status");
  size_t threads = 0;
  for (std::string word; status >> word && word != "Threads:";) {
  }
  status >> threads;
  return threads;
}

// One server's runs, taken together.
struct PooledRuns {
  double lookups_per_s() const { return static_cast<double>(lookups) / seconds; }
  double cpu_ms() const { return 1e3 * cpu_seconds / static_cast<double>(lookups); }

  size_t lookups = 0;
  size_t checked = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  size_t peak_threads = 0;
  std::vector<double> latencies;
};

void add_run(const ComparedServers& servers, LoadProcess::Target target, double seconds,
             PooledRuns& pooled) {
  const double cpu_before = process_cpu_seconds();
  const LoadProcess::Run run = servers.load.run(target, seconds, [&] {
    pooled.peak_threads = std::max(pooled.peak_threads, process_threads());
  });
  servers.deployment.wait_for_pools();  // refilling them is part of these look-ups' cost
  pooled.cpu_seconds += process_cpu_seconds() - cpu_before;
  pooled.lookups += run.lookups;
  pooled.checked += run.checked;
  pooled.seconds += run.seconds;
  pooled.latencies.insert(pooled.latencies.end(), run.latencies.begin(), run.latencies.end());
}

void add_round(const ComparedServers& servers, double seconds, PooledRuns& real, PooledRuns& null) {
  add_run(servers, LoadProcess::Target::kReal, seconds, real);
  servers.null_server.serve_during(
      [&] { add_run(servers, LoadProcess::Target::kNull, seconds, null); });
}

// Returns the mean batch of the scans since `before`, or null if the scheme makes no scans.
Json mean_batch_since(const Batcher& batcher, std::map<size_t, uint64_t> before) {
  uint64_t queries = 0;
  uint64_t scans = 0;
  for (const auto& [size, count] : batcher.batch_sizes()) {
    queries += size * (count - before[size]);
    scans += count - before[size];
  }
  return scans == 0 ? Json() : Json(static_cast<double>(queries) / static_cast<double>(scans));
}

}  // namespace

Json compare_servers(const ComparedServers& servers, size_t streams, double seconds) {
  constexpr int kRounds = 3;
  constexpr double kLongestWarmUp = 0.5;
  servers.null_server.serve_during(
      [&] { servers.load.connect(servers.null_server.address(), streams); });
  PooledRuns warm_up;
  add_round(servers, std::min(seconds / 10, kLongestWarmUp), warm_up, warm_up);

  const std::map<size_t, uint64_t> batches_before = servers.batcher.batch_sizes();
  PooledRuns real;
  PooledRuns null;
  for (int round = 0; round < kRounds; ++round) add_round(servers, seconds / kRounds, real, null);
  std::ranges::sort(real.latencies);
  std::ranges::sort(null.latencies);
  return {{"streams", streams},
          {"lookups", real.lookups},
          {"checked", real.checked},
          {"lookups_per_s", real.lookups_per_s()},
          {"p50_ms", percentile_ms(real.latencies, 50)},
          {"p99_ms", percentile_ms(real.latencies, 99)},
          {"server_cpu_ms", real.cpu_ms()},
          {"mean_batch", mean_batch_since(servers.batcher, batches_before)},
          {"peak_threads", real.peak_threads},
          {"null_lookups_per_s", null.lookups_per_s()},
          {"null_p50_ms", percentile_ms(null.latencies, 50)},
          {"null_p99_ms", percentile_ms(null.latencies, 99)},
          {"null_cpu_ms", null.cpu_ms()},
          {"share_of_null", real.lookups_per_s() / null.lookups_per_s()},
          {"cpu_over_null", real.cpu_ms() / null.cpu_ms()}};
}

}  // namespace blindfetch::bench
