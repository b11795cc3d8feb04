// What the optimizer minimizes: the time or the price of look-ups, on given machines and a given
// link. The three objectives are those of the XPIR paper. Nothing here knows a key.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "blindfetch/v1/pir.pb.h"
#include "schemes/api/work.h"

namespace blindfetch {

// How fast one machine does each Unit of work.
struct Calibration {
  // Returns fixed figures for one core of a recent server. Choices that must be the same on every
  // machine use these.
  static Calibration reference();

  // Reads a calibration from a message, which need not be trusted. A figure that is missing, or
  // 10^5 times off the reference's, is replaced by the reference's.
  static Calibration from(const v1::Speeds& message);

  // Returns the message that `from` reads.
  v1::Speeds message() const;

  // Returns how long this machine takes to do `work`.
  double seconds(const Work& work) const;

  Work each;           // the seconds that one of each unit takes
  uint32_t cores = 1;  // how many cores the machine is priced as, under Objective::kCost
};

// The rates from a client to a server and back, in bytes a second.
struct Link {
  double up = 100e6 / 8;
  double down = 100e6 / 8;
};

// Returns the bytes a second in text such as "10kbit", "20Mbit/s", "1Gbps" or "5MB/s". Throws
// kInput, naming `flag`, if the text is not a rate.
double parse_rate(std::string_view text, std::string_view flag);

// Returns a rate as text in bits, such as "20 Mbit/s".
std::string format_rate(double bytes_per_second);

// What to minimize: Forecast::round_trip, the sum of a forecast's five times, or the price of the
// computing and the traffic in a public cloud.
enum class Objective : uint8_t { kLatency, kResources, kCost };

inline constexpr std::array kObjectiveNames{"latency", "resources", "cost"};

// What a user has said about the link and the objective. The rates are in bytes a second.
struct Preferences {
  // Returns whether the user has given anything.
  bool any() const { return up || down || objective; }

  // Returns the link, with the rates of `otherwise` where the user has given none.
  Link link(const Link& otherwise = {}) const {
    return {up.value_or(otherwise.up), down.value_or(otherwise.down)};
  }

  std::optional<double> up;
  std::optional<double> down;
  std::optional<Objective> objective;
};

// The predicted seconds of each stage of some look-ups.
struct Forecast {
  // Returns the time from start to result. Making a query overlaps with sending it, and making,
  // sending and decoding its reply overlap too.
  double round_trip() const;

  double ask;      // the client makes the queries
  double send;     // they cross the link
  double answer;   // the server computes the replies
  double receive;  // they cross the link
  double decode;   // the client decodes them
};

// Turns a scheme's Estimate into times, and those into one score by which to rank parameters.
struct CostModel {
  // Returns the times that this work takes on the model's machines and link.
  Forecast forecast(const Estimate& estimate) const;

  // Returns the objective's value, in seconds or dollars. Lower is better.
  double score(const Forecast& times) const;

  // Returns the score of the estimate's forecast, or infinity if it exceeds `most_seconds` or
  // `most_working_bytes`.
  double score(const Estimate& estimate) const;

  Link link;
  Objective objective = Objective::kLatency;
  Calibration client = Calibration::reference();
  Calibration server = Calibration::reference();
  bool dynamic = false;  // whether the server is dynamic; see SchemeOptions::dynamic
  // A scan reads from disk this fraction of the prepared bytes, or all that exceed the server's
  // `memory` bytes if that is more.
  double disk_share = 0;
  uint64_t memory = UINT64_MAX;

  size_t lookups = 1;              // how many in a stream to choose a scheme's parameters for
  double most_seconds = HUGE_VAL;  // the limit on the server's time for one look-up
  uint64_t most_working_bytes = UINT64_MAX;  // the limit on Estimate::working_bytes
};

}  // namespace blindfetch
