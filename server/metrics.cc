#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <bit>

#include "base/text.h"
#include "server/limits.h"
#include "server/status.h"

namespace blindfetch {
namespace {

using prometheus::Registry;

template <class Builder>
auto& family(Registry& registry, Builder builder, const std::string& name, const char* help) {
  return builder.Name("blindfetch_" + name).Help(help).Register(registry);
}

auto& counters(Registry& registry, const std::string& name, const char* help) {
  return family(registry, prometheus::BuildCounter(), name, help);
}

auto& gauges(Registry& registry, const std::string& name, const char* help) {
  return family(registry, prometheus::BuildGauge(), name, help);
}

void set(prometheus::Family<prometheus::Gauge>& family, uint64_t value,
         const prometheus::Labels& labels = {}) {
  family.Add(labels).Set(static_cast<double>(value));
}

void read_batches(Registry& now, const Batcher& batcher) {
  constexpr size_t kBuckets = 11;
  std::vector<double> bounds(kBuckets);
  for (size_t i = 0; i < kBuckets; ++i) bounds[i] = static_cast<double>(size_t{1} << i);
  std::vector<double> cycles(kBuckets + 1);
  double sum = 0;
  for (const auto& [size, count] : batcher.batch_sizes()) {
    cycles[std::min<size_t>(std::bit_width(size - 1), kBuckets)] += static_cast<double>(count);
    sum += static_cast<double>(size * count);
  }
  family(now, prometheus::BuildHistogram(), "batch_size", "Queries that shared a cycle of a scan")
      .Add({}, bounds)
      .ObserveMultiple(cycles, sum);
}

void read_host(Registry& now, const Batcher& batcher) {
  const DeviceInfo device = batcher.device_info();
  set(gauges(now, "devices", "Devices of all ranks, by the first one's kind"), batcher.devices(),
      {{"device", device.kind}, {"isa", device.isa}, {"model", printable(device.model)}});
  counters(now, "busy_seconds_total", "The first device's time in the scans of queries")
      .Add({})
      .Increment(batcher.busy_seconds());
  set(gauges(now, "queue_bytes", "Queries, keys and answers in hand"), batcher.queued_bytes());
  set(gauges(now, "queue_depth", "Stripes of queries that wait for a scan"),
      batcher.queued_stripes());
  auto& tiles = gauges(now, "tile_bytes", "What is scanned, by where it is kept");
  const Placement placed = batcher.placement();
  set(tiles, placed.gpu, {{"tier", "gpu"}});
  set(tiles, placed.ram, {{"tier", "ram"}});
  set(tiles, placed.disk, {{"tier", "disk"}});
  read_batches(now, batcher);
}

void read_databases(Registry& now, const DatabaseRegistry& databases) {
  auto& versions = gauges(now, "database_info", "The version of each database that is offered");
  auto& records = gauges(now, "database_records", "Of the version that is offered");
  auto& loaded = gauges(now, "database_loaded_timestamp_seconds", "When that was first offered");
  auto& delta_keys = gauges(now, "database_delta_keys", "The keys that its delta changes");
  auto& delta_bytes = gauges(now, "database_delta_bytes", "The size of its delta's slots");
  auto& earlier = gauges(now, "database_earlier_versions", "Replaced versions that are kept");
  auto& expiry = gauges(now, "database_expiry_timestamp_seconds", "When its signature expires");
  for (const DatabaseRegistry::Status& one : databases.statuses()) {
    const v1::Manifest manifest = one.snapshot.manifest();
    const std::string name = printable(one.name);
    const v1::Manifest delta = one.snapshot.delta ? one.snapshot.delta->manifest() : v1::Manifest();
    set(delta_keys, changed_keys(delta), {{"database", name}});
    set(delta_bytes, database_bytes(delta), {{"database", name}});
    if (const std::optional<v1::SignedHead>& head = one.snapshot.head) {
      set(expiry, head->head().expires(), {{"database", name}});
    }
    set(earlier, one.earlier_versions, {{"database", name}});
    set(versions, 1, {{"database", name}, {"version", to_hex(bytes_of(manifest.version()))}});
    set(records, manifest.record_count(), {{"database", name}});
    loaded.Add({{"database", name}})
        .Set(std::chrono::duration<double>(one.published.time_since_epoch()).count());
  }
  auto& pairs = gauges(now, "pool_pairs", "Precomputed pairs that are ready");
  for (const DatabaseRegistry::NamedPool& pool : databases.pools()) {
    set(pairs, pool.ready, {{"database", printable(pool.database)}, {"scheme", pool.scheme}});
  }
}

}  // namespace

class Metrics::State final : public prometheus::Collectable {
 public:
  State(const DatabaseRegistry& databases, std::function<Service()> service)
      : databases_(databases), service_(std::move(service)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Registry now;
    const Service service = service_();
    set(gauges(now, "build_info", "The program's version"), 1, {{"version", BLINDFETCH_VERSION}});
    set(gauges(now, "ready", "1 while look-ups are taken"), service.ready ? 1 : 0);
    set(gauges(now, "open_connections", "Of clients"), service.connections);
    set(gauges(now, "open_streams", "Of Fetch, Catalog and Evaluate"), service.streams);
    read_host(now, databases_.batcher());
    read_databases(now, databases_);
    std::vector<prometheus::MetricFamily> all = now.Collect();
    std::ranges::move(totals.Collect(), std::back_inserter(all));
    return all;
  }

  Registry totals;
  prometheus::Family<prometheus::Counter>& calls =
      counters(totals, "calls_total", "Calls that have ended, by their status");
  prometheus::Family<prometheus::Counter>& refusals =
      counters(totals, "refusals_total", "Calls and connections that were past a limit");
  prometheus::Family<prometheus::Counter>& bytes =
      counters(totals, "stream_bytes_total", "Of Fetch streams that ended well");
  prometheus::Family<prometheus::Histogram>& seconds = family(
      totals, prometheus::BuildHistogram(), "stream_seconds",
      "From a Fetch stream's start to its last reply, with the client's and the network's time");
  std::unique_ptr<prometheus::Exposer> exposer;

 private:
  const DatabaseRegistry& databases_;
  std::function<Service()> service_;
};

Metrics::Metrics(const DatabaseRegistry& databases, std::function<Service()> service)
    : state_(std::make_shared<State>(databases, std::move(service))) {
  // So that an alert on their rate sees the first.
  for (const char* limit : {"connections", "streams", "client_streams", "rate", "queue", "queries",
                            "keys_per_day", "origin", "http_request"}) {
    state_->refusals.Add({{"limit", limit}});
  }
}

Metrics::~Metrics() { hide(); }

Address Metrics::expose(const Address& address) {
  try {
    const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
    state_->exposer = std::make_unique<prometheus::Exposer>(
        std::vector<std::string>{"listening_ports", concat(host, ':', address.port), "num_threads",
                                 "2", "request_timeout_ms", "5000"});
  } catch (const std::exception&) {
    fail(
        ErrorKind::kUnavailable, "cannot serve metrics on ", address.to_string(),
        ": the port is taken, or the address is not this machine's; choose another with --metrics");
  }
  state_->exposer->RegisterCollectable(state_);
  return {address.host, static_cast<uint16_t>(state_->exposer->GetListeningPorts().at(0))};
}

void Metrics::hide() { state_->exposer = nullptr; }

void Metrics::count_call(const char* method, const grpc::Status& status) {
  state_->calls.Add({{"method", method}, {"code", status_name(status.error_code())}}).Increment();
}

void Metrics::count_refusal(const char* limit) {
  state_->refusals.Add({{"limit", limit}}).Increment();
}

void Metrics::time_stream(const v1::Open& open, double seconds, const Traffic& traffic) {
  static const prometheus::Histogram::BucketBoundaries kBounds{
      0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120};
  prometheus::Labels labels{{"database", printable(open.database())},
                            {"scheme", open.offer().scheme()}};
  state_->seconds.Add(labels, kBounds).Observe(seconds);
  labels["direction"] = "up";
  state_->bytes.Add(labels).Increment(static_cast<double>(traffic.up));
  labels["direction"] = "down";
  state_->bytes.Add(labels).Increment(static_cast<double>(traffic.down));
}

grpc::Status Metrics::failure() {
  try {
    throw;
  } catch (const OverLimit& error) {
    count_refusal(error.limit());
  } catch (const QueueFull&) {
    count_refusal("queue");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is no refusal
  }
  return current_exception_status();
}

}  // namespace blindfetch
