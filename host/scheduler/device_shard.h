// One device's part of a database under one scheme.
#pragma once

#include <array>
#include <chrono>

#include "host/scheduler/workload.h"

namespace blindfetch {

// A workload and how to make it. `prepare` is kept so that the workload can be made again on the
// fallback device.
struct DeviceShard {
  Preparer prepare;
  std::filesystem::path cache;         // the prefix of the cache file's path, or empty
  ReplacedFlag is_replaced;            // may be null
  std::unique_ptr<Workload> workload;  // null until it is prepared
  // How long a GPU has lately taken over a batch, by the bit width of its size; zero if unknown.
  std::array<std::chrono::steady_clock::duration, 17> batch_times{};
};

}  // namespace blindfetch
