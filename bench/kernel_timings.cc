#include "bench/kernel_timings.h"

#include <iomanip>

#include "base/error.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "bench/median.h"
#include "kernels/cases.h"

namespace blindfetch::bench {
namespace {

struct Timed {
  KernelCase timed;
  KernelCase checked;
  size_t items;  // in one call
  const char* item;
  size_t bytes;  // of the operand that one item reads
};

std::vector<Timed> timed_cases(const DeviceInfo& info, size_t size) {
  const size_t columns = 16 * kKiB;
  const size_t rows = std::max<size_t>(1, size / columns);
  std::vector<Timed> all{
      {cases::read(rows * columns / 4), cases::read(4096), 1, "read", rows * columns},
      {cases::copy(rows * columns / 4), cases::copy(1000), 1, "copy", rows * columns / 4}};
  for (const size_t batch : {1U, 4U, 64U, 128U}) {
    all.push_back({cases::word_product(rows, columns, batch), cases::word_product(600, 200, batch),
                   batch, "query", rows * columns});
  }
  all.push_back({cases::exact_word_product(rows, columns, 16),
                 cases::exact_word_product(600, 200, 16), 16, "query", rows * columns});

  // One tile, tall enough for every depth and too large for a processor's caches.
  const size_t tile_rows = info.own_memory > 0 ? 32768 : 2048;
  const size_t tile_columns =
      round_up(divide_up(std::min(size, info.own_memory > 0 ? kGiB : 128 * kMiB), tile_rows), 512);
  const auto add_depths = [&](uint32_t prime, size_t batch, size_t deepest) {
    for (size_t depth = 0; depth <= deepest; ++depth) {
      all.push_back({cases::strassen(prime, tile_rows, tile_columns, batch, depth),
                     cases::strassen(prime, 2048, 512, std::min<size_t>(batch, 40), depth), batch,
                     "query", tile_rows * tile_columns});
    }
    if (prime != 0 || deepest == 0) return;
    all.push_back({cases::prepared_strassen(tile_rows, tile_columns, batch),
                   cases::prepared_strassen(512, 256, batch), batch, "query",
                   tile_rows * tile_columns});
  };
  add_depths(0, 1, 0);
  add_depths(0, 64, 3);
  add_depths(0, 256, 3);
  add_depths(1073741789, 16, 1);

  const size_t xor_rows = divide_up(tile_rows * tile_columns, 8 * kKiB);
  for (const size_t batch : {1U, 16U, 64U, 1024U}) {
    all.push_back({cases::xor_product(xor_rows, 8 * kKiB, batch),
                   cases::xor_product(300, 192, batch), batch, "query", xor_rows * 8 * kKiB});
  }
  const size_t narrow_rows = divide_up(tile_rows * tile_columns, 256);
  for (const size_t batch : {1U, 16U, 64U, 256U}) {
    all.push_back({cases::xor_product(narrow_rows, 256, batch), cases::xor_product(300, 256, batch),
                   batch, "query", narrow_rows * 256});
  }
  all.push_back({cases::expand_points(256, 15, 0, 4096), cases::expand_points(3, 15, 0, 40), 256,
                 "key", 256 * kKiB});
  all.push_back({cases::expand_keys(1024, 128), cases::expand_keys(3, 128), 1024, "key", 8 * kKiB});

  // Enough polynomials to fill a GPU; on a CPU they stay in the second-level cache.
  const size_t count = 32 * info.parallel_transforms;
  const auto add = [&](const std::vector<uint32_t>& primes, size_t blocks, const auto& make) {
    all.push_back({make(RingShape{2048, primes, 1, count}), make(RingShape{2048, primes, 1, 3}),
                   count * primes.size() * blocks, "residue", 2048 * sizeof(uint32_t)});
  };
  const std::vector<uint32_t> pair{33550337, 33538049};
  add({33550337}, 1, cases::ntt);
  add({1073643521}, 1, cases::ntt);
  add({33550337}, 1, cases::inverse_ntt);
  add({33550337}, 1, [](const RingShape& shape) { return cases::multiply(shape, Output::kAdd); });
  add(pair, 16, [](const RingShape& shape) {
    return cases::column_product(shape, 16 * shape.degree, Output::kAssign);
  });
  add(pair, 1, [](const RingShape& shape) { return cases::automorphism(shape, true); });
  add(pair, 1, [](const RingShape& shape) { return cases::switch_modulus(shape, 32); });
  add(pair, 1, [](const RingShape& shape) { return cases::lift(shape, 1U << 18U); });
  add({67104769}, 1, cases::uniform);
  const auto gates = [&](size_t queries, size_t each) {
    return cases::cmux({2048, pair, queries, each}, (1U << 19U) - 1, 1U << 15U, false);
  };
  all.push_back({gates(info.parallel_transforms, 32), gates(2, 3), count, "gate",
                 4 * 2048 * sizeof(uint32_t)});

  const std::vector<uint32_t> primes{67104769, 67084289};
  const size_t poly_bytes = 2048 * primes.size() * sizeof(uint32_t);
  const size_t height = std::clamp<size_t>(size / poly_bytes, 1, 256);
  const size_t width = std::max<size_t>(1, size / poly_bytes / height);
  for (const size_t batch : {1U, 16U}) {
    all.push_back(
        {cases::ring_product({2048, primes, 2 * batch, width}, height, 18, Output::kAssign),
         cases::ring_product({2048, primes, 2 * batch, 5}, 3, 18, Output::kAssign), batch, "query",
         height * width * poly_bytes});
  }
  return all;
}

double median_seconds(Device& device, const Trial& trial) {
  const auto time = [&](size_t calls) {
    const Stopwatch watch;
    for (size_t i = 0; i < calls; ++i) trial.run();
    device.wait();
    return watch.seconds() / static_cast<double>(calls);
  };
  time(1);
  const auto calls = static_cast<size_t>(0.02 / time(1)) + 1;
  std::vector<double> samples(7);
  for (double& sample : samples) sample = time(calls);
  return median(samples);
}

}  // namespace

void time_kernels(Device& device, size_t size, bool json, std::ostream& out) {
  const DeviceInfo info = device.info();
  if (json) {
    out << R"({"device":)" << std::quoted(info.kind) << R"(,"isa":)" << std::quoted(info.isa)
        << R"(,"model":)" << std::quoted(info.model) << R"(,"kernels":[)";
  } else {
    out << info.kind << ", " << info.isa << ", " << info.model << '\n';
  }
  const char* separator = "";
  for (const Timed& one : timed_cases(info, size)) {
    if (!agrees_with_reference(device, one.checked)) {
      fail(ErrorKind::kVerification, one.checked.kernel, " differs from the reference");
    }
    const double seconds =
        median_seconds(device, one.timed.set_up(device)) / static_cast<double>(one.items);
    const double rate = static_cast<double>(one.bytes) / seconds / 1e9;
    if (json) {
      out << separator << R"({"kernel":)" << std::quoted(one.timed.kernel) << R"(,"shape":)"
          << std::quoted(one.timed.shape) << R"(,"item":)" << std::quoted(one.item)
          << R"(,"us_per_item":)" << seconds * 1e6 << R"(,"gb_per_s":)" << rate << '}'
          << std::flush;
      separator = ",";
    } else {
      out << std::left << std::setw(20) << one.timed.kernel << std::setw(64) << one.timed.shape
          << std::right << std::fixed << std::setprecision(2) << std::setw(11) << seconds * 1e6
          << " us a " << std::left << std::setw(8) << one.item << std::right << std::setw(9) << rate
          << " GB/s\n"
          << std::flush;
    }
  }
  if (json) out << "]}\n";
}

}  // namespace blindfetch::bench
