// The speeds of a server's devices.
#pragma once

#include "planner/calibration.h"
#include "server/serve_options.h"

namespace blindfetch {

// The first device stands for all. If it fails here, its first pass deals with that.
inline Speeds server_speeds(Batcher& batcher, const ServeOptions& options) {
  const DeviceInfo info = batcher.device_info();
  const uint64_t own = batcher.gpu_budget();
  const size_t bytes =
      scan_bytes_for(info, (own > 0 ? own : batcher.memory_budget()) / batcher.devices());
  try {
    const Batcher::Lease lease = batcher.lease();
    Speeds speeds = (options.no_cache ? measure_speeds : cached_speeds)(lease.device, bytes);
    for (const Unit unit : {Unit::kWordScan, Unit::kFieldScan, Unit::kXorScan, Unit::kRingScan}) {
      speeds.each[unit] /= static_cast<double>(batcher.devices());
    }
    return speeds;
  } catch (const Error&) {
    return Speeds::reference();
  }
}

}  // namespace blindfetch
