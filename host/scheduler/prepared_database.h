// One database under one scheme, as the devices hold it.
#pragma once

#include "host/scheduler/device_scheduler.h"

namespace blindfetch {

struct PreparedDatabase {
  std::vector<std::shared_ptr<DeviceShard>>
      shards;                       // for each of this process's devices with a stripe
  std::vector<Bytes> all_metadata;  // for each stripe, wherever it is

  // With several ranks: the others keep the lanes of an edition for as long as it is held, and know
  // each by its number.
  std::shared_ptr<const uint64_t> generation;
  uint64_t number = 0;
};

}  // namespace blindfetch
