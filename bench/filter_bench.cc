#include "bench/filter_bench.h"

#include <unistd.h>

#include <iostream>
#include <random>

#include "base/stopwatch.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "filter/matches.h"
#include "filter/selector.h"
#include "filter/stream_filter.h"
#include "kernels/cpu/cpu_device.h"

namespace blindfetch::bench {
namespace {

constexpr uint16_t kWantedSource = 0x0700;

struct Capture {
  File file = File::temporary();
  uint64_t packet_bytes = 0;
  std::map<uint64_t, Bytes> wanted;  // from 10.0.0.7, by their numbers
};

// The paper's mix: 40% of the packets are short, 40% full and the rest between. Their sources are
// 65,536 addresses alike, but the first is wanted, so that there is always a match to check.
Capture generate_capture(uint64_t size) {
  Capture capture;
  std::mt19937_64 random(size);
  Bytes held;
  append(held, bytes_of(std::array<uint32_t, 6>{0xA1B2C3D4, 0x40002, 0, 0, 65535, 1}));
  for (uint32_t number = 0; capture.packet_bytes < size; ++number) {
    const std::array<uint64_t, 5> lengths{60, 60, 1514, 1514, 60 + (random() % 1454)};
    Bytes packet = generated(number, lengths.at(random() % lengths.size()));
    const auto drawn = static_cast<uint16_t>(random());
    const uint16_t source = number == 0 ? kWantedSource : drawn;
    std::ranges::copy(std::array<uint8_t, 3>{0x08, 0, 0x45}, &packet[12]);
    store_le(&packet[26], 10U | (uint32_t{source} << 16U));
    const auto length = static_cast<uint32_t>(packet.size());
    append(held, bytes_of(std::array<uint32_t, 4>{number, 0, length, length}));
    append(held, packet);
    capture.packet_bytes += length;
    if (source == kWantedSource) capture.wanted[number] = packet;
    if (held.size() > kMiB) capture.file.write(std::exchange(held, {}));
  }
  capture.file.write(held);
  return capture;
}

File from_the_start(const File& file) {
  lseek(file.descriptor(), 0, SEEK_SET);
  return {dup(file.descriptor()), file.name()};
}

void check(const Capture& capture, File key, File buffer) {
  const filter::Matches matches = filter::open_buffers(key, buffer);
  const auto same = [](const auto& found, const auto& wanted) {
    return found.first == wanted.first &&
           std::ranges::equal(ByteView(found.second).subspan(sizeof(filter::PacketStart)),
                              wanted.second);
  };
  if (matches.overflowed > 0 || !std::ranges::equal(matches.records, capture.wanted, same)) {
    fail(ErrorKind::kVerification, "the filter did not give exactly the wanted packets");
  }
}

}  // namespace

void run_filter_bench(const FilterBench& options, bool json, std::ostream& out) {
  const Capture capture = generate_capture(options.size);
  File selector = File::temporary();
  File key = File::temporary();
  filter::make_selector(std::array{std::string("10.0.0.7")}, options.buckets, selector, key);
  // Half as much again as a bucket holds on average.
  const uint64_t capacity = std::max(kMiB, options.size / options.buckets * 3 / 2);
  std::vector<double> seconds;
  filter::FilterEvaluator::Counts counts;
  uint64_t output_bytes = 0;
  while (seconds.size() < options.rounds) {
    File buffer = File::temporary();
    File selected = from_the_start(selector);
    const Stopwatch watch;
    counts = filter_stream(selected, from_the_start(capture.file),
                           {.capacity = capacity, .address = "source"}, buffer, std::cerr);
    seconds.push_back(watch.seconds());
    output_bytes = buffer.size();
    check(capture, from_the_start(key), from_the_start(buffer));
  }
  print_figures(
      {{"size", capture.packet_bytes},
       {"packets", counts.records},
       {"buckets", options.buckets},
       {"capacity", capacity},
       {"isa", make_cpu_device(1)->info().isa},
       {"matches", capture.wanted.size()},
       {"selector_bytes", selector.size()},
       {"buffers", counts.buffers},
       {"output_bytes", output_bytes},
       {"gbit_per_s", static_cast<double>(capture.packet_bytes) * 8 / median(seconds) / 1e9}},
      json, out);
}

}  // namespace blindfetch::bench
