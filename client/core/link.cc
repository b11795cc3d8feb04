#include "client/core/link.h"

#include <algorithm>

namespace blindfetch {
namespace {

std::optional<double> measure_rate(Connection& server, double round_trip, bool upward) {
  // Shorter times are lost in a network's jitter.
  const double enough = std::max(0.02, round_trip);
  std::optional<double> rate;
  for (const size_t bytes : {kKiB, 16 * kKiB, 128 * kKiB}) {
    const std::optional<double> seconds = server.probe(upward ? bytes : 0, upward ? 0 : bytes);
    if (!seconds) break;
    const double moving = std::max(*seconds - round_trip, *seconds / 8);
    rate = static_cast<double>(bytes) / moving;
    if (moving > enough) break;
  }
  return rate;
}

}  // namespace

Link measure_link(Connection& server, const Preferences& preferences) {
  Preferences known = preferences;
  if (known.up && known.down) return known.link();
  if (const std::optional<double> round_trip = server.probe(0, 0)) {
    if (!known.up) known.up = measure_rate(server, *round_trip, true);
    if (!known.down) known.down = measure_rate(server, *round_trip, false);
  }
  return known.link();
}

}  // namespace blindfetch
