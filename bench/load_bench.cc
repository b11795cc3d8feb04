#include "bench/load_bench.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <random>

#include "base/progress.h"
#include "base/stopwatch.h"
#include "bench/deployment.h"
#include "bench/fault_injector.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/loopback_servers.h"
#include "bench/percentile.h"
#include "client/core/lookup.h"
#include "client/grpc/driver.h"
#include "server/listener.h"

namespace blindfetch::bench {
namespace {

// Replacements alternate between two databases, in which every record differs.
constexpr uint64_t kSecondSeed = uint64_t{1} << 48U;

constexpr size_t kTenths = 10;

struct Tally {
  std::vector<double> seconds;
  size_t failed = 0;
  size_t wrong = 0;
  std::string last_failure;
};

// One whole look-up after another, each on a new connection, as `blindfetch get` makes them.
void ask_until(const std::stop_token& stop, const std::vector<std::string>& servers,
               const LookupOptions& options, const v1::Manifest& first, Tally& tally,
               std::atomic<size_t>& done) {
  std::mt19937_64 random(std::random_device{}());
  const std::unique_ptr<Driver> driver = make_grpc_driver(servers);
  do {
    const uint64_t index = random() % first.slot_count();
    const std::string key = std::to_string(index);
    const Stopwatch watch;
    try {
      look_up(*driver, options, {&key, 1},
              [&](const v1::Manifest& manifest, const std::string& /*key*/, const Answer& answer) {
                tally.seconds.push_back(watch.seconds());
                const uint64_t seed =
                    index + (manifest.version() == first.version() ? 0 : kSecondSeed);
                tally.wrong +=
                    answer.bytes.all() == generated(seed, first.array().record_size()) ? 0 : 1;
              });
    } catch (const Error& error) {
      ++(error.kind() == ErrorKind::kVerification ? tally.wrong : tally.failed);
      tally.last_failure = error.what();
    }
    ++done;
  } while (!stop.stop_requested());
}

void misbehave_until(const std::stop_token& stop, const std::vector<std::string>& servers,
                     const LookupOptions& options, std::atomic<size_t>& broken) {
  const std::string key = "0";
  while (!stop.stop_requested()) {
    const auto driver = with_faults(make_grpc_driver(servers), std::random_device{}());
    try {
      look_up(*driver, options, {&key, 1}, [](auto&&...) {});
    } catch (const Error&) {
      ++broken;
    }
  }
}

uint64_t resident_bytes() {
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * kPageBytes;
}

// Makes the replacements as they fall due. Returns the median of the process's memory in each tenth
// of the run.
std::vector<uint64_t> supervise(const Load& load, const std::atomic<size_t>& done,
                                Progress& progress,
                                const std::function<void(size_t number)>& replace) {
  const Stopwatch watch;
  std::vector<uint64_t> medians;
  std::vector<uint64_t> samples;
  for (size_t number = 1; medians.size() < kTenths || number <= load.replacements;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const double part = load.lookups > 0
                            ? static_cast<double>(done) / static_cast<double>(load.lookups)
                            : watch.seconds() / load.seconds;
    const auto has_reached = [&](size_t step, size_t steps) {
      return part * static_cast<double>(steps) >= static_cast<double>(step);
    };
    if (number <= load.replacements && has_reached(number, load.replacements + 1))
      replace(number++);
    samples.push_back(resident_bytes());
    if (medians.size() == kTenths || !has_reached(medians.size() + 1, kTenths)) continue;
    std::ranges::sort(samples);
    medians.push_back(samples[samples.size() / 2]);
    samples.clear();
    progress.advance(1);
  }
  return medians;
}

Tally total_of(const std::vector<Tally>& tallies) {
  Tally total;
  for (const Tally& one : tallies) {
    total.seconds.insert(total.seconds.end(), one.seconds.begin(), one.seconds.end());
    total.failed += one.failed;
    total.wrong += one.wrong;
    if (!one.last_failure.empty()) total.last_failure = one.last_failure;
  }
  std::ranges::sort(total.seconds);
  return total;
}

}  // namespace

void run_load_bench(const SchemeBench& served, const Load& load, bool json, std::ostream& out) {
  DeviceChoice devices = choose_device(served.device);
  devices.fallback = nullptr;
  Batcher batcher(devices, {}, served.limits);
  Deployment deployment(batcher, served.scheme, served.scheme_options);
  if (deployment.parties() > 1 && load.replacements > 0) {
    fail(ErrorKind::kInput,
         "--replacements takes a scheme of one server: two parties cannot switch at one instant");
  }
  std::vector versions{generate_database(served.size, served.slot_size)};
  if (load.replacements > 0) {
    versions.push_back(generate_database(served.size, served.slot_size, kSecondSeed));
  }
  deployment.publish(versions[0]);
  deployment.wait_for_pools();
  // Several parties share the one batcher, which therefore answers a query for each.
  raise_descriptor_limit();
  const ServiceOptions roomy{{.streams = 2 * (load.clients + load.bad_clients) + 1024}};
  const LoopbackServers servers(deployment, roomy);
  const std::vector<std::string>& addresses = servers.addresses();

  // Nothing is tried again, so that every failure is counted.
  const LookupOptions options{.scheme = served.scheme,
                              .security = 0,
                              .least_cover_bytes = 0,
                              .needs_party_numbers = false,
                              .patience = {},
                              .most_download_bytes = UINT64_MAX};
  std::vector<Tally> tallies(load.clients);
  std::atomic<size_t> done = 0;
  std::atomic<size_t> broken = 0;
  std::vector<uint64_t> memory;
  const Stopwatch watch;
  {
    Progress progress("measuring", kTenths);  // the clients' own stay hidden
    std::vector<std::jthread> clients;
    clients.reserve(load.clients + load.bad_clients);
    for (Tally& tally : tallies) {
      clients.emplace_back(ask_until, addresses, std::cref(options), versions[0]->manifest(),
                           std::ref(tally), std::ref(done));
    }
    for (size_t i = 0; i < load.bad_clients; ++i)
      clients.emplace_back(misbehave_until, addresses, std::cref(options), std::ref(broken));
    memory = supervise(load, done, progress,
                       [&](size_t number) { deployment.publish(versions[number % 2]); });
    for (std::jthread& client : clients) client.request_stop();
  }
  const double seconds = watch.seconds();

  const Tally total = total_of(tallies);
  auto batches = nlohmann::ordered_json::object();
  for (const auto& [size, scans] : batcher.batch_sizes()) batches[std::to_string(size)] = scans;
  const DeviceInfo device = batcher.device_info();
  print_figures({{"scheme", served.scheme},
                 {"size", database_bytes(versions[0]->manifest())},
                 {"slot_size", served.slot_size},
                 {"device", device.kind},
                 {"isa", device.isa},
                 {"threads", served.device.threads},
                 {"clients", load.clients},
                 {"replacements", load.replacements},
                 {"seconds", seconds},
                 {"lookups", total.seconds.size()},
                 {"failed", total.failed},
                 {"wrong", total.wrong},
                 {"broken_on_purpose", broken.load()},
                 {"rss_bytes_by_tenth", memory},
                 {"queries_per_s", static_cast<double>(total.seconds.size()) / seconds},
                 {"p50_ms", percentile_ms(total.seconds, 50)},
                 {"p99_ms", percentile_ms(total.seconds, 99)},
                 {"batch_sizes", batches}},
                json, out);
  if (total.wrong > 0) fail(ErrorKind::kVerification, total.wrong, " look-ups came back wrong");
  if (total.failed > 0) {
    fail(ErrorKind::kUnavailable, total.failed, " look-ups failed, one with: ", total.last_failure);
  }
}

}  // namespace blindfetch::bench
