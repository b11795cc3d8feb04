#include "bench/report/report.h"

#include <algorithm>

#include "base/progress.h"
#include "base/text.h"
#include "bench/generated.h"
#include "bench/report/charts.h"
#include "bench/report/child.h"
#include "bench/report/grid.h"
#include "bench/report/limits.h"
#include "bench/report/whole_get.h"
#include "kernels/cuda/cuda_device.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch::bench {
namespace {

template <class Item>
void sort_and_thin(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

// Fills in the defaults, and refuses a mistake before any long work.
void fill_defaults(Report& report) {
  if (report.schemes.empty()) {
    for (const ServerScheme& scheme : server_schemes()) report.schemes.emplace_back(scheme.name);
  }
  const std::vector<ServerScheme> schemes = named_schemes(report.schemes, {});
  report.schemes.clear();
  for (const ServerScheme& scheme : schemes) report.schemes.emplace_back(scheme.name);
  if (report.devices.empty()) {
    report.devices = {"cpu"};
    if (gpu_count() > 0) report.devices.emplace_back("cuda");
  }
  sort_and_thin(report.devices);
  sort_and_thin(report.sizes);
  sort_and_thin(report.slot_sizes);
  sort_and_thin(report.batches);
  check_shape(report.sizes.front(), report.slot_sizes.front());
  check_shape(report.sizes.front(), report.slot_sizes.back());
  for (const std::string& kind : report.devices) choose_device({kind, report.device.isa}).first();
  if (report.folder.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(report.folder, error);
  if (error) {
    fail(ErrorKind::kInput, "cannot make the folder ", quote(report.folder.string()), ": ",
         error.message());
  }
  const OutputFile trial(report.folder / "report.json");
}

void add_grid(const Report& report, Json& result) {
  Progress progress("measuring", report.sizes.size() * report.slot_sizes.size() *
                                     report.devices.size() * report.schemes.size());
  for (const uint64_t size : report.sizes) {
    for (const uint64_t slot_size : report.slot_sizes) {
      const auto database = generate_database(size, slot_size);
      for (const std::string& kind : report.devices) {
        SchemeBench options{
            .size = size, .slot_size = slot_size, .rounds = report.rounds, .device = report.device};
        options.device.kind = kind;
        options.scheme_options.threads = report.device.threads;
        for (const std::string& scheme : report.schemes) {
          options.scheme = scheme;
          measure_batches(options, database, report, result["points"], result["skipped"]);
          progress.advance(1);
        }
        if (size != report.sizes.back() || slot_size != report.slot_sizes.front()) continue;
        result["limits"].push_back(measure_limits(options.device, *database));
        if (const auto client = sibling_program("blindfetch")) {
          result["whole_get"].push_back(time_whole_get(*client, options, database));
        }
      }
    }
  }
}

void add_baselines(const Report& report, Json& result) {
  const auto program = sibling_program("blindfetch-baselines");
  if (!program) {
    result["notes"].push_back("no baselines: run scripts/setup --bench, and build again");
    return;
  }
  const Progress progress("baselines", 1);
  result["baselines"] = Json::parse(
      run_child({*program, "--json", "--size", concat(std::min(report.sizes.back(), 256 * kMiB)),
                 "--isa", report.device.isa, "--rounds", concat(report.rounds)}));
}

std::string tables_of(const Json& result) {
  std::ostringstream text;
  for (const char* name : {"limits", "points", "skipped", "whole_get", "baselines"}) {
    if (result[name].empty()) continue;
    text << name << ":\n";
    print_table(result[name], text);
    text << '\n';
  }
  for (const Json& note : result["notes"]) text << note.get<std::string>() << '\n';
  return text.str();
}

void save(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.file().write(bytes_of(text));
  file.publish();
}

}  // namespace

void run_report(Report report, bool json, std::ostream& out) {
  fill_defaults(report);
  Json result;
  for (const char* name : {"limits", "points", "skipped", "whole_get", "baselines", "notes"}) {
    result[name] = Json::array();
  }
  add_grid(report, result);
  add_baselines(report, result);
  const auto gnuplot = program_on_path("gnuplot");
  if (!report.folder.empty() && !gnuplot) result["notes"].push_back("no charts: install gnuplot");
  if (json) {
    print_figures(result, true, out);
  } else {
    out << tables_of(result);
  }
  if (report.folder.empty()) return;
  save(report.folder / "report.json", result.dump(1) + '\n');
  save(report.folder / "report.txt", tables_of(result));
  if (!gnuplot || result["points"].empty()) return;
  save(report.folder / "batch.svg",
       run_child({*gnuplot, "--default-settings"}, batch_chart(result)));
  save(report.folder / "traffic.svg",
       run_child({*gnuplot, "--default-settings"}, traffic_chart(result)));
}

}  // namespace blindfetch::bench
