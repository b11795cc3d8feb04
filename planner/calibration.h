// Measuring this machine's Calibration, and keeping it in the user's cache folder.
#pragma once

#include "kernels/device.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

// Times each unit of work on `device` and on the host. The scans use `scan_bytes` of the device's
// memory; if that is zero, scans and file reads are not timed. A unit that is not timed keeps the
// reference's figure.
Calibration calibrate(Device& device, size_t scan_bytes);

// Returns what `calibrate` gave, from $XDG_CACHE_HOME/blindfetch or ~/.cache/blindfetch. If that is
// missing or over 30 days old, it measures and stores it. A folder that cannot be written is no
// error: every call then measures.
Calibration cached_calibration(Device& device, size_t scan_bytes);

// Times the work of a client on one thread of this machine.
Calibration calibrate_client();

// Returns what `calibrate_client` gave, with the same cache as `cached_calibration`.
Calibration client_calibration();

// Returns a `scan_bytes` that is large enough to exceed the device's caches, but at most a quarter
// of the memory `budget`. It is never under 2 MiB.
size_t scan_bytes_for(const DeviceInfo& device, uint64_t budget);

}  // namespace blindfetch
