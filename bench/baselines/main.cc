// `blindfetch-baselines`: our CPU products against other libraries', timed alternately.
#include <CLI/CLI.hpp>
#include <iostream>

#include "base/sizes.h"
#include "base/stopwatch.h"
#include "bench/baselines/baseline.h"
#include "bench/figures.h"
#include "bench/median.h"
#include "cli/common/command_line.h"
#include "kernels/cpu/cpu_device.h"

namespace blindfetch::bench {
namespace {

struct Entry {
  const char* product;
  const char* library;
  std::unique_ptr<Baseline> (*make)(Device& cpu, size_t size);
  std::vector<size_t> batches;
};

double seconds_of(const std::function<void()>& work) {
  const Stopwatch watch;
  work();
  return watch.seconds();
}

Json compete(const Entry& entry, Baseline& baseline, size_t batch, size_t rounds) {
  Baseline::Way best;
  double least = HUGE_VAL;
  for (const Baseline::Way& way : baseline.their_ways()) {
    baseline.ask(batch);
    way.run();  // it may compile or allocate
    const double seconds = seconds_of(way.run);
    baseline.run_ours();
    if (!baseline.agree()) {
      fail(ErrorKind::kVerification, "the ", entry.product, " product and ", way.name, " differ");
    }
    if (seconds < least) best = way;
    least = std::min(least, seconds);
  }
  baseline.ask(batch);
  best.run();
  std::vector<double> ours;
  std::vector<double> theirs;
  while (ours.size() < rounds) {
    ours.push_back(seconds_of([&] { baseline.run_ours(); }) / static_cast<double>(batch));
    theirs.push_back(seconds_of(best.run) / static_cast<double>(batch));
  }
  return {{"product", entry.product},
          {"library", entry.library},
          {"routine", best.name},
          {"batch", batch},
          {"ours_ms", median(ours) * 1e3},
          {"theirs_ms", median(theirs) * 1e3},
          {"speedup", median(theirs) / median(ours)}};
}

int run(int argc, char** argv) {
  CLI::App app("Times blindfetch's CPU products against other libraries'.", "blindfetch-baselines");
  std::string size_text = "256MiB";
  std::string isa = "auto";
  size_t rounds = 3;
  bool json = false;
  app.option_defaults()->always_capture_default();
  app.add_option("--size", size_text, "Of each matrix, up to 1 GiB")->type_name("SIZE");
  app.add_option("--isa", isa, "auto, avx512, avx2 or portable; avx2 also limits oneDNN and ISA-L");
  app.add_option("--rounds", rounds, "Turns to take the median of")->check(CLI::Range(1, 1000));
  app.add_flag("--json", json, "Print JSON");
  if (!parse_command_line<CLI::ParseError>(app, argc, argv)) return 0;
  const size_t asked = parse_size(size_text, "--size");
  if (asked == 0 || asked > kGiB) fail(ErrorKind::kInput, "--size must be from 1 byte to 1 GiB");
  const size_t size = round_up(asked, kBaselineUnit);

  const auto cpu = make_cpu_device(1, isa);
  Json rows = Json::array();
  for (const Entry& entry : {Entry{"word", "oneDNN", against_onednn, {1, 64}},
                             Entry{"field", "ISA-L", against_isal, {1, 64}},
                             Entry{"xor", "M4RI", against_m4ri, {1, 64, 1024}},
                             Entry{"ring", "NTL", against_ntl, {1, 16}}}) {
    const std::unique_ptr<Baseline> baseline = entry.make(*cpu, size);
    for (const size_t batch : entry.batches) {
      rows.push_back(compete(entry, *baseline, batch, rounds));
      rows.back()["size"] = size;
    }
  }
  if (json) {
    print_figures(rows, true, std::cout);
  } else {
    print_table(rows, std::cout);
  }
  return 0;
}

}  // namespace
}  // namespace blindfetch::bench

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch-baselines",
                              [&] { return blindfetch::bench::run(argc, argv); });
}
