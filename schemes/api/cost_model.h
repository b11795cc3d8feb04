// What the optimizer minimizes: XPIR's three measures of a look-up, on given machines and a link.
// Nothing here knows a key.
#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "blindfetch/v1/pir.pb.h"
#include "schemes/api/work.h"

namespace blindfetch {

struct Calibration {
  // One core of a recent server. Choices that must be the same on every machine rest on it.
  static Calibration reference();
  // Where a figure is missing or absurd, the reference's stands.
  static Calibration from(const v1::Speeds& message);
  v1::Speeds message() const;

  double seconds(const Work& work) const;

  Work each;  // in seconds
  uint32_t cores = 1;
};

// In bytes a second.
struct Link {
  double up = 100e6 / 8;
  double down = 100e6 / 8;
};

// From text such as "10kbit", "20Mbit/s", "1Gbps" or "5MB/s".
double parse_rate(std::string_view text, std::string_view flag);
std::string format_rate(double bytes_per_second);

enum class Objective : uint8_t { kLatency, kResources, kCost };

// What a user has said of these.
struct Preferences {
  bool any() const { return up || down || objective; }
  Link link(const Link& otherwise = {}) const {
    return {up.value_or(otherwise.up), down.value_or(otherwise.down)};
  }

  std::optional<double> up;
  std::optional<double> down;
  std::optional<Objective> objective;
};

// In seconds.
struct Forecast {
  // Making a query overlaps with sending it, and so do making, sending and decoding its reply.
  double round_trip() const;

  double ask;
  double send;
  double answer;
  double receive;
  double decode;
};

struct CostModel {
  Forecast forecast(const Estimate& estimate) const;
  // The less the better, in seconds or dollars.
  double score(const Forecast& times) const;
  // The same, but infinite past the limits.
  double score(const Estimate& estimate) const;

  Link link;
  Objective objective = Objective::kLatency;
  Calibration client = Calibration::reference();
  Calibration server = Calibration::reference();
  bool dynamic = false;
  // What a pass reads from disk: this share of all, or whatever is past the server's memory.
  double disk_share = 0;
  uint64_t memory = UINT64_MAX;

  size_t lookups = 1;              // in a stream, for the search of a scheme's parameters
  double most_seconds = HUGE_VAL;  // of the server's, for one look-up
  uint64_t most_working_bytes = UINT64_MAX;
};

}  // namespace blindfetch
