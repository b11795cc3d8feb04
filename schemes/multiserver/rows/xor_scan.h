// What the servers of the schemes that XOR rows share.
#pragma once

#include <algorithm>

#include "host/storage/slot_matrix.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch::rows {

// Another party may know this one's selection but for the wanted bit, and could tell that from the
// time of one row more or less, if a row took longer than a few microseconds. So wider rows are all
// read.
inline constexpr uint64_t kWidestSkipped = 64 * kKiB;

// Cuts rows of this many bytes, a multiple of 64, into stripes.
inline std::vector<Stripe> xor_stripes(uint64_t columns, const ServerContext& context) {
  const size_t devices = context.batcher.devices();
  // Short of a power of two, whose rows would all fall in the same sets of a cache.
  constexpr uint64_t kWidest = 124 * kKiB;
  return cut_stripes(columns, 64,
                     std::min(kWidest * devices, context.options.stripe_output_bytes / 2), devices);
}

}  // namespace blindfetch::rows
