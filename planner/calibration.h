// A machine's own speeds, measured once and kept in the user's cache folder.
#pragma once

#include "kernels/device.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

// `scan_bytes` is the memory that the scans may take; with none, they are not measured.
Calibration calibrate(Device& device, size_t scan_bytes);

// From $XDG_CACHE_HOME/blindfetch or ~/.cache/blindfetch, unless that is a month old. A folder that
// cannot be written only has them measured again.
Calibration cached_calibration(Device& device, size_t scan_bytes);

// Measures what one thread of a client does.
Calibration calibrate_client();

// The same, cached as above.
Calibration client_calibration();

// Enough to leave the device's caches behind, within a budget.
size_t scan_bytes_for(const DeviceInfo& device, uint64_t budget);

}  // namespace blindfetch
