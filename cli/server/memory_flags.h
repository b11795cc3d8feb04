// The options that limit memory, as `serve` and the benchmark take them.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/common/flags.h"
#include "host/scheduler/batcher.h"

namespace blindfetch {

// Adds --memory and --gpu-memory, which write to `limits`.
inline void add_memory_flags(CLI::App& command, HostLimits& limits) {
  constexpr uint64_t kLeast = 16 * kMiB;
  add_size(command, "--memory", limits.memory,
           "What does not fit is read from disk; by default 80% of what is available", kLeast);
  add_size(command, "--gpu-memory", limits.gpu_memory, "Of each GPU; by default nearly all",
           kLeast);
}

}  // namespace blindfetch
