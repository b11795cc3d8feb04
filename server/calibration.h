// The speeds of a server's devices.
#pragma once

#include "planner/calibration.h"
#include "server/serve_options.h"

namespace blindfetch {

// Measures the first device, or reads its cached calibration, and scales the scan times by the
// number of devices. If that fails, returns the reference calibration, and leaves the first scan to
// deal with a failed device.
inline Calibration server_calibration(Batcher& batcher, const ServeOptions& options) {
  const DeviceInfo info = batcher.device_info();
  const uint64_t own = batcher.gpu_budget();
  const size_t bytes =
      scan_bytes_for(info, (own > 0 ? own : batcher.memory_budget()) / batcher.devices());
  try {
    const Batcher::DeviceLock device_lock = batcher.lock_devices();
    Calibration calibration =
        (options.no_cache ? calibrate : cached_calibration)(device_lock.device, bytes);
    for (const Unit unit :
         {Unit::kWordScan, Unit::kFieldScan, Unit::kXorScan, Unit::kRingScan, Unit::kWordBatch}) {
      calibration.each[unit] /= static_cast<double>(batcher.devices());
    }
    return calibration;
  } catch (const Error&) {
    return Calibration::reference();
  }
}

}  // namespace blindfetch
