#include "schemes/api/cost_model.h"

#include <algorithm>
#include <charconv>
#include <iomanip>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

struct Known {
  Unit unit;
  const char* name;
  double nanoseconds;
};

// Servers choose their offers by these figures, so changing one can make replicas of two releases
// disagree.
constexpr std::array<Known, kUnits> kReference{{{Unit::kWordScan, "word_scan", 0.05},
                                                {Unit::kFieldScan, "field_scan", 0.05},
                                                {Unit::kXorScan, "xor_scan", 0.025},
                                                {Unit::kRingScan, "ring_scan", 0.06},
                                                {Unit::kWordBatch, "word_batch", 0.025},
                                                {Unit::kTransform, "transform", 1.2},
                                                {Unit::kMultiply, "multiply", 0.25},
                                                {Unit::kUniform, "uniform", 1.2},
                                                {Unit::kPack, "pack", 0.8},
                                                {Unit::kCall, "call", 200},
                                                {Unit::kError, "error", 15},
                                                {Unit::kTable, "table", 30},
                                                {Unit::kBigProduct, "big_product", 8000},
                                                {Unit::kCopy, "copy", 0.2},
                                                {Unit::kFileRead, "file_read", 0.25},
                                                {Unit::kDiskRead, "disk_read", 0.5}}};

// A public cloud's, roughly.
constexpr double kDollarsPerCoreSecond = 0.04 / 3600;
constexpr double kDollarsPerByteDown = 0.09e-9;
constexpr double kDollarsPerByteUp = 0.01e-9;

}  // namespace

Calibration Calibration::reference() {
  Calibration calibration;
  for (const Known& known : kReference) calibration.each[known.unit] = known.nanoseconds * 1e-9;
  return calibration;
}

Calibration Calibration::from(const v1::Speeds& message) {
  Calibration calibration = reference();
  calibration.cores = std::clamp(message.cores(), 1U, 4096U);
  for (const Known& known : kReference) {
    const auto found = message.seconds_per_unit().find(known.name);
    if (found == message.seconds_per_unit().end()) continue;
    const double ratio = found->second / calibration.each[known.unit];
    if (ratio > 1e-5 && ratio < 1e5) calibration.each[known.unit] = found->second;
  }
  return calibration;
}

v1::Speeds Calibration::message() const {
  v1::Speeds message;
  message.set_cores(cores);
  for (const Known& known : kReference) {
    (*message.mutable_seconds_per_unit())[known.name] = each[known.unit];
  }
  return message;
}

double Calibration::seconds(const Work& work) const {
  double total = 0;
  for (const Known& known : kReference) total += work[known.unit] * each[known.unit];
  return total;
}

double parse_rate(std::string_view text, std::string_view flag) {
  double rate = 0;
  const char* end = std::from_chars(text.begin(), text.end(), rate).ptr;
  std::string_view unit = trim_ascii({end, text.end()});
  if (unit.ends_with("/s")) unit.remove_suffix(2);
  const size_t prefix = std::string_view("kmg").find(ascii_lower(unit.substr(0, 1)));
  if (!unit.empty() && prefix != std::string_view::npos) {
    rate *= std::pow(1000, prefix + 1);
    unit.remove_prefix(1);
  }
  const std::string lower = ascii_lower(unit);
  const bool in_bits = lower.empty() || lower == "bit" || unit == "bps" || unit == "b";
  if (in_bits) rate /= 8;
  if ((!in_bits && unit != "B") || std::isnan(rate) || rate < 1 || rate > 1e15) {
    fail(ErrorKind::kInput, flag, ' ', quote(text), " is not a rate such as 10kbit, 20Mbit or 5MB");
  }
  return rate;
}

std::string format_rate(double bytes_per_second) {
  double bits = 8 * bytes_per_second;
  for (const char* prefix : {"", "k", "M"}) {
    if (bits < 999.5) return concat(std::setprecision(3), bits, ' ', prefix, "bit/s");
    bits /= 1000;
  }
  return concat(std::setprecision(3), bits, " Gbit/s");
}

double Forecast::round_trip() const {
  return std::max(ask, send) + std::max({answer, receive, decode});
}

Forecast CostModel::forecast(const Estimate& estimate) const {
  const bool imports = dynamic && estimate.import[Unit::kFileRead] > 0;
  const auto resident = static_cast<double>(imports ? 0 : estimate.resident_bytes);
  const double on_disk = std::max(resident * disk_share, resident - static_cast<double>(memory));
  const double computing =
      server.seconds(imports ? estimate.answer + estimate.import : estimate.answer);
  return {client.seconds(estimate.ask), static_cast<double>(estimate.bytes_up) / link.up,
          std::max(computing, server.seconds({Unit::kDiskRead, on_disk})),
          static_cast<double>(estimate.bytes_down) / link.down, client.seconds(estimate.decode)};
}

double CostModel::score(const Forecast& times) const {
  if (objective == Objective::kLatency) return times.round_trip();
  if (objective == Objective::kResources) {
    return times.ask + times.send + times.answer + times.receive + times.decode;
  }
  return (kDollarsPerCoreSecond * (times.ask + times.decode + (times.answer * server.cores))) +
         (kDollarsPerByteUp * times.send * link.up) +
         (kDollarsPerByteDown * times.receive * link.down);
}

double CostModel::score(const Estimate& estimate) const {
  const Forecast times = forecast(estimate);
  const bool within = times.answer <= most_seconds * static_cast<double>(lookups) &&
                      estimate.working_bytes <= most_working_bytes;
  return within ? score(times) : HUGE_VAL;
}

}  // namespace blindfetch
