#include "bench/report/whole_get.h"

#include "base/stopwatch.h"
#include "bench/checked_server.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "bench/report/child.h"
#include "server/network_server.h"

namespace blindfetch::bench {

Json time_whole_get(const std::string& client, SchemeBench options,
                    const std::shared_ptr<const Database>& database) {
  options.scheme = "lwe";
  CheckedServer server(options, {});
  server.prepare(database);
  NetworkServer service({"127.0.0.1", 0}, server.deployment.registry(0));
  service.start_serving();
  const v1::Manifest& manifest = database->manifest();
  std::vector<double> servers;
  std::vector<double> gets;
  while (gets.size() < 3 * options.rounds) {
    servers.push_back(server.round().server_seconds * 1e3);
    const uint64_t index = gets.size() * 7919 % manifest.record_count();
    const Stopwatch watch;
    const std::string record = run_child(
        {client, "get", concat(index), "--no-cache", "--server", service.address().to_string()});
    gets.push_back(watch.seconds() * 1e3);
    if (record != text_of(generated(index, manifest.array().record_size()))) {
      fail(ErrorKind::kVerification, "record ", index, " came back wrong");
    }
  }
  return {{"device", options.device.kind},
          {"size", options.size},
          {"server_ms", median(servers)},
          {"get_ms", median(gets)},
          {"overhead_ms", median(gets) - median(servers)}};
}

}  // namespace blindfetch::bench
