#include "bench/plan_bench.h"

#include <iomanip>

#include "bench/checked_server.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "planner/calibration.h"
#include "planner/candidates.h"

namespace blindfetch::bench {
namespace {

// The database's bytes, and a slot's.
constexpr std::array<std::array<uint64_t, 2>, 7> kShapes{{{96 * kKiB, 384},
                                                          {4 * kMiB, 256},
                                                          {64 * kMiB, 256},
                                                          {64 * kMiB, 64 * kKiB},
                                                          {256 * kMiB, 256},
                                                          {256 * kMiB, 16 * kKiB},
                                                          {256 * kMiB, kMiB}}};
// In bits a second, up and down.
constexpr std::array<std::array<double, 2>, 5> kLinks{
    {{1e4, 1e4}, {1e6, 2e7}, {1e8, 1e8}, {1e9, 1e9}, {1e11, 1e11}}};

// One scheme over one database, whose processors' times have been measured.
struct Tried {
  // The link's own times follow from the bytes, which are exact.
  double round_trip(const CostModel& cost_model) const {
    Forecast times = candidate.forecast(cost_model);
    times.ask = ask;
    times.answer = answer;
    times.decode = decode;
    return times.round_trip();
  }

  Candidate candidate;
  double ask = 0;
  double answer = 0;
  double decode = 0;
};

Tried try_scheme(SchemeBench options, const char* scheme,
                 const std::shared_ptr<const Database>& database) {
  options.scheme = scheme;
  CheckedServer server(options, {});
  server.prepare(database);
  const v1::Database described = server.deployment.registry(0).describe().databases(0);
  Tried tried{Candidate(described, described.offers(0), {}, 1)};
  if (server.round(true).traffic != tried.candidate.traffic) {
    fail(ErrorKind::kVerification, scheme, " did not move the bytes that were foretold");
  }
  std::array<std::vector<double>, 3> seconds;
  while (seconds[0].size() < options.rounds) {
    const Round round = server.round();
    seconds[0].push_back(round.ask_seconds);
    seconds[1].push_back(round.server_seconds);
    seconds[2].push_back(round.client_seconds - round.ask_seconds);
  }
  tried.ask = median(seconds[0]);
  tried.answer = median(seconds[1]);
  tried.decode = median(seconds[2]);
  return tried;
}

Json judge(std::span<const Tried> all, const CostModel& cost_model) {
  std::vector<Candidate> candidates;
  Json times = Json::array();
  double best = HUGE_VAL;
  for (const Tried& tried : all) {
    candidates.push_back(tried.candidate);
    best = std::min(best, tried.round_trip(cost_model));
    times.push_back({{"scheme", tried.candidate.offer.scheme()},
                     {"foretold_ms", tried.candidate.forecast(cost_model).round_trip() * 1e3},
                     {"measured_ms", tried.round_trip(cost_model) * 1e3}});
  }
  const Tried& chosen =
      all[static_cast<size_t>(&best_candidate(candidates, cost_model) - candidates.data())];
  return {{"up_mbit", cost_model.link.up * 8 / 1e6},
          {"down_mbit", cost_model.link.down * 8 / 1e6},
          {"choice", chosen.candidate.offer.scheme()},
          {"choice_over_best", chosen.round_trip(cost_model) / best},
          {"round_trips", times}};
}

Json try_shape(const SchemeBench& options, uint64_t size, uint64_t slot_size,
               CostModel cost_model) {
  const auto database = generate_database(size, slot_size);
  std::vector<const char*> schemes{"trivial", "lwe", "xpir", "seal"};
  if (slot_size < kKiB && size <= 64 * kMiB) schemes.push_back("fold");
  if (size < kMiB) schemes.insert(schemes.end(), {"paillier", "dj"});
  std::vector<Tried> all;
  Json shape{{"size", size}, {"slot_size", slot_size}};
  for (const char* scheme : schemes) {
    const Tried& tried = all.emplace_back(try_scheme(options, scheme, database));
    const Forecast times = tried.candidate.forecast(cost_model);
    shape["schemes"].push_back(
        {{"scheme", scheme},
         {"foretold_ms", {times.ask * 1e3, times.answer * 1e3, times.decode * 1e3}},
         {"measured_ms", {tried.ask * 1e3, tried.answer * 1e3, tried.decode * 1e3}}});
  }
  for (const auto& [up, down] : kLinks) {
    cost_model.link = {up / 8, down / 8};
    shape["links"].push_back(judge(all, cost_model));
  }
  return shape;
}

void print_shape(const Json& shape, std::ostream& out) {
  out << format_size(shape["size"]) << " in slots of " << format_size(shape["slot_size"])
      << ": foretold over measured\n"
      << std::fixed << std::setprecision(2);
  for (const Json& link : shape["links"]) {
    out << std::setw(14) << format_rate(link["up_mbit"].get<double>() * 1e6 / 8);
    for (const Json& one : link["round_trips"]) {
      out << "  " << one["scheme"].get<std::string>() << ' '
          << one["foretold_ms"].get<double>() / one["measured_ms"].get<double>();
    }
    out << "; " << link["choice"].get<std::string>() << " takes "
        << link["choice_over_best"].get<double>() << " of the best\n";
  }
  out << std::flush;
}

}  // namespace

void run_plan_bench(const SchemeBench& options, bool json, std::ostream& out) {
  CostModel cost_model{.client = calibrate_client()};
  {
    const auto device = choose_device(options.device).first();
    cost_model.server = calibrate(*device, scan_bytes_for(device->info(), UINT64_MAX));
  }
  Json shapes = Json::array();
  size_t times = 0;
  size_t close = 0;
  double worst_choice = 1;
  for (const auto& [size, slot_size] : kShapes) {
    if (size > options.size) continue;
    const Json& shape = shapes.emplace_back(try_shape(options, size, slot_size, cost_model));
    if (!json) print_shape(shape, out);
    for (const Json& link : shape["links"]) {
      worst_choice = std::max(worst_choice, link["choice_over_best"].get<double>());
      for (const Json& one : link["round_trips"]) {
        ++times;
        if (std::abs((one["foretold_ms"].get<double>() / one["measured_ms"].get<double>()) - 1) <=
            0.3)
          ++close;
      }
    }
  }
  if (json) {
    print_figures({{"times", times},
                   {"within_30_percent", close},
                   {"worst_choice_over_best", worst_choice},
                   {"shapes", shapes}},
                  json, out);
  } else {
    out << close << " of " << times << " times are within 30%; the worst choice takes "
        << worst_choice << " of the best\n";
  }
}

}  // namespace blindfetch::bench
