#include "bench/scheme_bench.h"

#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/progress.h"
#include "base/stopwatch.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "bench/round.h"
#include "kernels/buffer.h"

namespace blindfetch::bench {
namespace {

// As many bytes as the database, on the same device. Filled, so that every page is real.
Buffer<uint32_t> plain_copy(Device& device, uint64_t bytes) {
  Buffer<uint32_t> words(device, round_up(bytes, 256) / 4);
  const Bytes noise = generated(0, kMiB);
  for (size_t done = 0; done < words.size(); done += noise.size() / 4) {
    device.upload(words.data() + done,
                  ByteView(noise).first(std::min(noise.size(), 4 * (words.size() - done))));
  }
  device.wait();
  return words;
}

uint64_t peak_rss_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss) * kKiB;
}

}  // namespace

void run_scheme_bench(const SchemeBench& options, bool json, std::ostream& out) {
  const std::vector<ServerScheme> schemes = named_schemes({options.scheme}, options.scheme_options);
  // With no fallback: a figure must come from the device that it names.
  Batcher batcher({choose_device(options.device).first, nullptr});
  const auto database = generate_database(options.size, options.slot_size);
  const v1::Manifest& manifest = database->manifest();

  Library library(batcher);
  const Stopwatch preparing;
  library.publish("bench", database, schemes, options.scheme_options);
  const double prepare_seconds = preparing.seconds();
  const v1::Database description = library.describe().databases(0);

  std::mt19937_64 random(std::random_device{}());
  const auto checked_round = [&](bool ends_with_last) {
    std::vector<uint64_t> wanted(options.batch);
    for (uint64_t& slot : wanted) slot = random() % manifest.slot_count();
    if (ends_with_last) wanted.back() = manifest.slot_count() - 1;
    Round round = run_round(library, batcher, description, wanted);
    for (size_t i = 0; i < wanted.size(); ++i) {
      Bytes expected = generated(wanted[i], manifest.slot_size() - kSlotCheckBytes);
      SlotCheck check(wanted[i]);
      check.add(expected);
      append_le(expected, check.finish());
      if (round.slots[i] != expected) {
        fail(ErrorKind::kVerification, "slot ", wanted[i], " came back wrong");
      }
    }
    return round;
  };

  // The warm-up reaches the server's peak; the plain read's own copy comes after it is noted.
  const Traffic traffic = checked_round(true).traffic;
  const uint64_t peak = peak_rss_bytes();
  const Buffer<uint32_t> copy = plain_copy(batcher.lease().device, database_bytes(manifest));
  std::vector<double> reads;
  std::vector<double> batches;
  std::vector<double> clients;
  for (Progress progress("measuring", options.rounds); reads.size() < options.rounds;) {
    const Stopwatch reading;
    batcher.lease().device.read(copy.data(), copy.size());
    reads.push_back(reading.seconds());
    const Round round = checked_round(false);
    batches.push_back(round.server_seconds);
    clients.push_back(round.client_seconds);
    progress.advance(1);
  }

  const DeviceInfo device = batcher.device_info();
  const double query_seconds = median(batches) / static_cast<double>(options.batch);
  const nlohmann::ordered_json result{{"scheme", options.scheme},
                                      {"size", database_bytes(manifest)},
                                      {"slot_size", manifest.slot_size()},
                                      {"batch", options.batch},
                                      {"device", device.kind},
                                      {"isa", device.isa},
                                      {"model", device.model},
                                      {"threads", options.device.threads},
                                      {"ms_per_query", query_seconds * 1e3},
                                      {"plain_read_ms", median(reads) * 1e3},
                                      {"reads_per_query", query_seconds / median(reads)},
                                      {"prepare_s", prepare_seconds},
                                      {"prepare_reads", prepare_seconds / median(reads)},
                                      {"client_ms", median(clients) * 1e3},
                                      {"bytes_up", traffic.up},
                                      {"bytes_down", traffic.down},
                                      {"peak_rss_bytes", peak}};
  print_figures(result, json, out);
}

}  // namespace blindfetch::bench
