#include "bench/served/served_bench.h"

#include "base/progress.h"
#include "bench/generated.h"
#include "bench/loopback_servers.h"
#include "bench/report/charts.h"
#include "bench/report/child.h"
#include "bench/served/comparison.h"
#include "bench/served/simulated_device.h"
#include "server/listener.h"

namespace blindfetch::bench {
namespace {

// No limit but the queue's may refuse a stream or close a connection.
ServiceOptions room_for(size_t streams) {
  ServiceOptions options;
  options.limits.streams += 2 * streams;  // a stream may count for a moment after it has ended
  options.limits.idle = std::chrono::hours(24 * 7);
  options.limits.buffer_bytes = 1024 * kGiB;
  return options;
}

// Prints the fields that every number of streams shares, and then a table of the others.
void print_served_table(const Json& shared, const Json& rows, std::ostream& out) {
  print_figures(shared, false, out);
  out << '\n';
  print_table(rows, out);
}

// Returns the fields that do not depend on the number of streams, and a row for each number.
std::pair<Json, Json> measure_served(const SchemeBench& options, const ServedBench& served,
                                     LoadProcess& load) {
  const bool is_simulated = options.device.kind == kSimulatedKind;
  DeviceChoice devices =
      is_simulated ? DeviceChoice{.first = make_simulated_device} : choose_device(options.device);
  devices.fallback = nullptr;  // a figure must come from the device that it names
  Batcher batcher(devices, {}, options.limits);
  Deployment deployment(batcher, options.scheme, options.scheme_options);
  const auto database =
      generate_array(options.size / served.record_size, served.record_size, served.slot_size);
  deployment.publish(database);
  deployment.wait_for_pools();

  raise_descriptor_limit();
  const ServiceOptions roomy = room_for(std::ranges::max(served.streams));
  const LoopbackServers servers(deployment, roomy);
  const std::vector<std::string>& addresses = servers.addresses();
  // The load ends before the servers do, since they would wait for its connections to close.
  const std::unique_ptr<LoadProcess, void (*)(LoadProcess*)> ending(
      &load, [](LoadProcess* process) { process->end(); });

  const LoadProcess::Recorded recorded = load.record(addresses, !is_simulated);
  NullServer null_server(recorded.shape);
  Json rows = Json::array();
  Progress progress("measuring", served.streams.size());
  for (const size_t streams : served.streams) {
    rows.push_back(
        compare_servers({load, batcher, deployment, null_server}, streams, served.seconds));
    progress.advance(1);
  }

  const DeviceInfo device = batcher.device_info();
  const Placement placed = batcher.placement();
  const Json shared{{"scheme", options.scheme},
                    {"size", database_bytes(database->manifest())},
                    {"record_size", served.record_size},
                    {"slot_size", database->manifest().slot_size()},
                    {"device", device.kind},
                    {"isa", device.isa},
                    {"model", device.model},
                    {"simulated", is_simulated},
                    {"threads", options.device.threads},
                    {"bytes_up", recorded.traffic.up},
                    {"bytes_down", recorded.traffic.down},
                    {"gpu_bytes", placed.gpu},
                    {"ram_bytes", placed.ram},
                    {"disk_bytes", placed.disk}};
  return {shared, rows};
}

}  // namespace

void run_served_bench(const SchemeBench& options, const ServedBench& served, bool json,
                      std::ostream& out) {
  LoadProcess load;
  if (options.size < served.record_size) {
    fail(ErrorKind::kInput, "--size must be at least --record-size");
  }
  const std::string gnuplot = program_on_path("gnuplot").value_or("");
  std::optional<OutputFile> chart;
  if (!served.chart.empty()) {
    if (gnuplot.empty()) fail(ErrorKind::kInput, "--output needs gnuplot; install it");
    chart.emplace(served.chart);
  }

  const auto [shared, rows] = measure_served(options, served, load);
  Json points = Json::array();
  for (const Json& row : rows) points.emplace_back(shared).update(row);
  if (points.size() == 1) {
    print_figures(points[0], json, out);
  } else if (json) {
    print_figures(points, true, out);
  } else {
    print_served_table(shared, rows, out);
  }
  if (!chart) return;
  chart->file().write(bytes_of(run_child({gnuplot, "--default-settings"}, latency_chart(points))));
  chart->publish();
}

}  // namespace blindfetch::bench
