// One database under one scheme, as the devices hold it.
#pragma once

#include "host/scheduler/device_scheduler.h"

namespace blindfetch {

// The handle that Batcher::add returns and Batcher::submit takes. It keeps the workloads alive.
struct PreparedDatabase {
  // There is a shard for each of this process's devices that has a stripe.
  std::vector<std::shared_ptr<DeviceShard>> shards;
  // Workload::metadata for each stripe, whichever device or rank has it.
  std::vector<Bytes> all_metadata;

  // These are set only on rank 0 of several. A generation is all that one Leader::prepare made. The
  // other ranks keep their parts of it while `generation` is held, and find this one by `number`.
  std::shared_ptr<const uint64_t> generation;
  uint64_t number = 0;
};

}  // namespace blindfetch
