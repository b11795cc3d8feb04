// `blindfetch-bench`: the benchmarks' command line.
#include <CLI/CLI.hpp>
#include <iostream>

#include "base/terminal_progress.h"
#include "base/text.h"
#include "bench/batch_bench.h"
#include "bench/filter_bench.h"
#include "bench/generated.h"
#include "bench/kernel_timings.h"
#include "bench/load_bench.h"
#include "bench/plan_bench.h"
#include "bench/report/report.h"
#include "bench/scheme_bench.h"
#include "bench/served/served_bench.h"
#include "bench/sweep.h"
#include "bench/tree_bench.h"
#include "cli/common/command_line.h"
#include "cli/common/config_flag.h"
#include "cli/server/memory_flags.h"
#include "cli/server/scheme_flags.h"

namespace blindfetch::bench {
namespace {

void add_real(CLI::App& command, const std::string& name, double least, double most, double& value,
              const std::string& help) {
  add_number(
      command, name, least, most, [&value](double given) { value = given; }, help)
      ->default_str(concat(value));
}

CLI::App* add_sweep_command(CLI::App& app, Sweep& sweep) {
  CLI::App* command = app.add_subcommand("sweep", "A whole look-up against the number of records");
  command->option_defaults()->always_capture_default();
  command->add_option("--scheme", sweep.schemes)->type_name("S,S")->delimiter(',');
  command->add_option("--record-size", sweep.record_size, "In bytes")
      ->check(CLI::Range(1, 1 << 20));
  command->add_option("--from", sweep.least_power, "Start at 2 to this power of records")
      ->check(CLI::Range(0, 40));
  command->add_option("--to", sweep.most_power, "And grow fourfold, up to this power")
      ->check(CLI::Range(0, 40));
  add_real(*command, "--link", 0.001, 1e9, sweep.link_mbit, "In Mbit/s");
  return command;
}

CLI::App* add_tree_command(CLI::App& app, TreeBench& tree, bool& json) {
  CLI::App* command = app.add_subcommand("tree", "The dj server against its paper's algorithm");
  command->option_defaults()->always_capture_default();
  command->add_option("--items", tree.items)->check(CLI::Range(1, 1 << 20));
  command->add_option("--children", tree.children)->check(CLI::IsMember({2, 4, 8}));
  command->add_option("--modulus-bits", tree.modulus_bits)
      ->check(CLI::IsMember({1024, 2048, 3072}));
  command->add_option("--rounds", tree.rounds, "Answers to take the median of")
      ->check(CLI::Range(1, 1000));
  command->add_flag("--json", json, "Print JSON");
  return command;
}

CLI::App* add_filter_command(CLI::App& app, FilterBench& filter, std::string& size, bool& json) {
  CLI::App* command = app.add_subcommand("filter", "The stream filter over a generated capture");
  command->option_defaults()->always_capture_default();
  command->add_option("--size", size, "Of the packets")->type_name("SIZE");
  command->add_option("--buckets", filter.buckets)->check(CLI::Range(1, 16384));
  command->add_option("--rounds", filter.rounds, "Runs to take the median of")
      ->check(CLI::Range(1, 1000));
  command->add_flag("--json", json, "Print JSON");
  return command;
}

CLI::App* add_served_command(CLI::App& app, ServedBench& served, SchemeBench& options) {
  CLI::App* command = app.add_subcommand(
      "served", "Queries replayed over gRPC, beside a server that computes nothing");
  command->option_defaults()->always_capture_default();
  command->add_option("--scheme", options.scheme);
  command->add_option("--streams", served.streams, "Look-ups in flight; each is measured in turn")
      ->type_name("N,N")
      ->delimiter(',')
      ->check(CLI::Range(1, 16384));
  add_real(*command, "--seconds", 0.01, 86400, served.seconds,
           "For each server, at each number of streams");
  add_size(*command, "--record-size", served.record_size, "", 1)
      ->default_str(concat(served.record_size));
  add_size(*command, "--slot-size", served.slot_size, "By default, the layout chooses", 1);
  add_scheme_flags(*command, options.scheme_options);
  add_memory_flags(*command, options.limits);
  add_size(*command, "--max-queue", options.limits.queue,
           "Of queries, keys and answers in hand; no limit by default", kMiB);
  add_path(*command, "-o,--output", served.chart, "Also draw latency against load, as SVG");
  command->footer("Example: blindfetch-bench served --size 1GiB --streams 1,16,128 -o latency.svg");
  return command;
}

CLI::App* add_batch_command(CLI::App& app, BatchBench& batch, SchemeBench& options) {
  CLI::App* command = app.add_subcommand("batch", "Many keys by a query each, and by a batch code");
  command->option_defaults()->always_capture_default();
  command->add_option("--scheme", batch.schemes)->type_name("S,S")->delimiter(',');
  command->add_option("--keys", batch.keys)->check(CLI::Range(kMinBatchKeys, kMaxBatchKeys));
  add_size(*command, "--record-size", batch.record_size, "", 1)
      ->default_str(concat(batch.record_size));
  command->add_option("--rounds", batch.rounds, "Batches to take the median of")
      ->check(CLI::Range(1, 1000));
  add_memory_flags(*command, options.limits);
  command->footer("Example: blindfetch-bench batch --size 256MiB --keys 256");
  return command;
}

struct ReportSizes {
  std::vector<std::string> sizes{"256KiB", "32MiB", "1GiB"};
  std::vector<std::string> slot_sizes{"256", "32KiB"};
};

CLI::App* add_report_command(CLI::App& app, Report& report, ReportSizes& texts, bool& json) {
  CLI::App* command =
      app.add_subcommand("report", "Every scheme, beside the machine's limits and other libraries");
  command->add_option("--scheme", report.schemes, "By default, all")
      ->type_name("S,S")
      ->delimiter(',');
  command->add_option("--device", report.devices, "By default, each that there is")
      ->type_name("D,D")
      ->delimiter(',')
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command->add_option("--size", texts.sizes)
      ->type_name("SIZE,SIZE")
      ->delimiter(',')
      ->default_str(join(texts.sizes, ","));
  command->add_option("--slot-size", texts.slot_sizes)
      ->type_name("SIZE,SIZE")
      ->delimiter(',')
      ->default_str(join(texts.slot_sizes, ","));
  command->add_option("-o,--output", report.folder, "Also write JSON, tables and charts there")
      ->type_name("FOLDER");
  command->option_defaults()->always_capture_default();
  command->add_option("--batch", report.batches)
      ->type_name("N,N")
      ->delimiter(',')
      ->check(CLI::Range(1, 4096));
  command->add_option("--rounds", report.rounds, "Batches to take the median of")
      ->check(CLI::Range(1, 1000));
  add_real(*command, "--patience", 0.001, 86400, report.patience,
           "The seconds that one point may take");
  command->add_option("--isa", report.device.isa, "auto, avx512, avx2 or portable");
  command->add_option("--threads", report.device.threads)->check(CLI::Range(1, 4096));
  command->add_flag("--json", json, "Print JSON");
  command->footer("Example: blindfetch-bench report --size 64MiB --batch 1,16 -o results");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Times blindfetch, and checks every answer that it times.", "blindfetch-bench");
  app.set_version_flag("--version", "blindfetch-bench " BLINDFETCH_VERSION);
  app.require_subcommand(1);
  app.footer("Example: blindfetch-bench scheme --scheme lwe --size 1GiB");
  SchemeBench options;
  options.device.threads = 1;
  std::string size = "1GiB";
  std::string slot_size = "16KiB";
  bool json = false;

  CLI::App* scheme = app.add_subcommand("scheme", "One scheme over a generated database");
  scheme->option_defaults()->always_capture_default();
  scheme->add_option("--batch", options.batch, "Clients that ask at once")
      ->check(CLI::Range(1, 4096));
  CLI::Option* leaves =
      scheme->add_option("--leaves", options.leaves, "Fetch proofs by hash from a log of this many")
          ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 32U))
          ->default_str("");
  scheme->add_option("--hashes", options.hashes, "Fetch counts from a list of this many")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 40U))
      ->default_str("")
      ->excludes(leaves);
  scheme->footer("Example: blindfetch-bench scheme --scheme lwe --size 1GiB --batch 64 --json");
  Load load;
  CLI::App* loaded = app.add_subcommand("load", "Many gRPC clients on loopback");
  loaded->option_defaults()->always_capture_default();
  loaded->add_option("--clients", load.clients)->check(CLI::Range(1, 1000));
  loaded
      ->add_option("--bad-clients", load.bad_clients,
                   "More, that hang up or send what is malformed")
      ->check(CLI::Range(0, 1000));
  add_real(*loaded, "--seconds", 0.01, 86400, load.seconds, "");
  loaded->add_option("--lookups", load.lookups, "Run until there have been this many")
      ->check(CLI::Range(1, 1'000'000'000))
      ->default_str("")
      ->excludes("--seconds");
  loaded->footer(
      "Example: blindfetch-bench load --size 64MiB --clients 8 --bad-clients 1 --lookups 1000");
  loaded->add_option("--replacements", load.replacements, "Of the database, during the run")
      ->check(CLI::Range(0, 100000));
  for (CLI::App* command : {scheme, loaded}) {
    command->add_option("--scheme", options.scheme);
    command->add_option("--slot-size", slot_size)->type_name("SIZE");
    add_scheme_flags(*command, options.scheme_options);
    add_memory_flags(*command, options.limits);
  }
  ServedBench served;
  CLI::App* replayed = add_served_command(app, served, options);
  BatchBench batch;
  CLI::App* batched = add_batch_command(app, batch, options);
  CLI::App* kernels = app.add_subcommand("kernels", "Each kernel by itself");
  uint64_t hash_count = 0;
  CLI::App* hashes = app.add_subcommand("hashes", "Print a generated list of breached passwords");
  hashes->add_option("COUNT", hash_count)
      ->required()
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 40U));
  hashes->footer(
      "Example: blindfetch-bench hashes 1000000 | blindfetch-server build - -o pwned.bfdb");
  Sweep sweep;
  CLI::App* swept = add_sweep_command(app, sweep);
  CLI::App* planned =
      app.add_subcommand("plan", "The optimizer's times and choices against measured ones");
  for (CLI::App* command : {scheme, swept, planned}) {
    command->add_option("--rounds", options.rounds, "Batches to take the median of")
        ->check(CLI::Range(1, 1000));
  }
  for (CLI::App* command : {scheme, loaded, replayed, batched, kernels, swept, planned}) {
    command->option_defaults()->always_capture_default();
    if (command != swept) command->add_option("--size", size, "Of the database")->type_name("SIZE");
    command->add_option("--device", options.device.kind, "auto, cpu or cuda");
    command->add_option("--isa", options.device.isa, "auto, avx512, avx2 or portable");
    command->add_option("--threads", options.device.threads)->check(CLI::Range(1, 4096));
    command->add_flag("--json", json, "Print JSON");
  }
  replayed->get_option("--device")
      ->description("auto, cpu, cuda, or simulated: an H100's times, with nothing computed")
      ->check(CLI::IsMember({"auto", "cpu", "cuda", "simulated"}));
  TreeBench tree;
  const CLI::App* trees = add_tree_command(app, tree, json);
  FilterBench filter;
  const CLI::App* filters = add_filter_command(app, filter, size, json);
  Report report{.device = options.device};
  ReportSizes texts;
  const CLI::App* reported = add_report_command(app, report, texts, json);
  for (const char* flag : {"--leaves", "--hashes"}) {
    scheme->get_option(flag)->excludes("--size")->excludes("--slot-size");
  }
  add_config_flags(app);
  if (!parse_command_line<CLI::ParseError>(app, argc, argv)) return 0;

  show_progress_on_terminal();
  options.scheme_options.threads = options.device.threads;
  options.size = parse_size(size, "--size");
  options.slot_size = parse_size(slot_size, "--slot-size");
  if (scheme->parsed()) {
    run_scheme_bench(options, json, std::cout);
  } else if (loaded->parsed()) {
    run_load_bench(options, load, json, std::cout);
  } else if (replayed->parsed()) {
    run_served_bench(options, served, json, std::cout);
  } else if (batched->parsed()) {
    run_batch_bench(options, batch, json, std::cout);
  } else if (reported->parsed()) {
    for (const std::string& text : texts.sizes) report.sizes.push_back(parse_size(text, "--size"));
    for (const std::string& text : texts.slot_sizes)
      report.slot_sizes.push_back(parse_size(text, "--slot-size"));
    run_report(report, json, std::cout);
  } else if (hashes->parsed()) {
    print_hashes(hash_count, std::cout);
  } else if (trees->parsed()) {
    run_tree_bench(tree, json, std::cout);
  } else if (filters->parsed()) {
    filter.size = options.size;
    run_filter_bench(filter, json, std::cout);
  } else if (planned->parsed()) {
    run_plan_bench(options, json, std::cout);
  } else if (swept->parsed()) {
    run_sweep(options, sweep, json, std::cout);
  } else {
    time_kernels(*choose_device(options.device).first(), options.size, json, std::cout);
  }
  return 0;
}

}  // namespace
}  // namespace blindfetch::bench

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch-bench",
                              [&] { return blindfetch::bench::run(argc, argv); });
}
