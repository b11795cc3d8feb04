// Options that take a size, and those that limit memory, as `serve` and the benchmark take them.
#pragma once

#include <CLI/CLI.hpp>

#include "base/sizes.h"
#include "host/batcher.h"

namespace blindfetch {

inline void add_size(CLI::App& command, const std::string& name, std::optional<uint64_t>& size,
                     const std::string& help, uint64_t least = 0) {
  command.add_option(name)->description(help)->type_name("SIZE")->each(
      [name, least, &size](const std::string& text) {
        const uint64_t bytes = parse_size(text, name);
        if (bytes < least) fail(ErrorKind::kInput, name, " must be at least ", format_size(least));
        size = bytes;
      });
}

inline void add_memory_flags(CLI::App& command, HostLimits& limits) {
  constexpr uint64_t kLeast = 16 * kMiB;
  add_size(command, "--memory", limits.memory,
           "What does not fit is read from disk; by default 80% of what is available", kLeast);
  add_size(command, "--gpu-memory", limits.gpu_memory, "Of each GPU; by default nearly all",
           kLeast);
}

}  // namespace blindfetch
