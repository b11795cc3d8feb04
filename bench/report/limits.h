// What a machine allows at best, measured in the same run as the schemes.
#pragma once

#include "bench/figures.h"
#include "host/storage/database.h"
#include "kernels/open_device.h"

namespace blindfetch::bench {

// Returns the rates of reading memory, multiplying, reading the disk and uploading to a GPU. Each
// is the best of a few samples. Memory and disk are read over the database's size.
Json measure_limits(const DeviceOptions& options, const Database& database);

}  // namespace blindfetch::bench
