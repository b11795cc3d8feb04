#include "bench/report/limits.h"

#include "base/stopwatch.h"
#include "bench/multiply_peak.h"
#include "bench/plain_reads.h"

namespace blindfetch::bench {
namespace {

double best_of(size_t samples, const std::function<double()>& rate) {
  double best = 0;
  for (; samples > 0; --samples) best = std::max(best, rate());
  return best;
}

double gigabytes(uint64_t bytes) { return static_cast<double>(bytes) / 1e9; }

}  // namespace

Json measure_limits(const DeviceOptions& options, const Database& database) {
  const auto device = choose_device(options).first();
  const DeviceInfo info = device->info();
  const uint64_t bytes = database_bytes(database.manifest());
  const MemoryRead memory(*device, bytes);
  MultiplyPeak multiplier(*device, options.threads);
  bool direct = false;
  const double disk = best_of(2, [&] {
    const DiskRead read = time_disk_read(database.file());
    direct = read.direct;
    return gigabytes(database.file_bytes()) / read.seconds;
  });
  return {{"device", options.kind},
          {"isa", info.isa},
          {"model", info.model},
          {"threads", options.threads},
          {"read_gb_per_s", best_of(9, [&] { return gigabytes(bytes) / memory.seconds(*device); })},
          {"peak_products_per_s",
           best_of(9, [&] { return multiplier.byte_products_per_second(0.05); })},
          {"disk_gb_per_s", disk},
          {"disk_read_direct", direct},
          {"upload_gb_per_s",
           info.own_memory > 0
               ? Json(best_of(5, [&] { return upload_bytes_per_second(*device) / 1e9; }))
               : Json()}};
}

}  // namespace blindfetch::bench
