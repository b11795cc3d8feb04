#include "planner/calibration.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/user_folders.h"
#include "crypto/damgard_jurik/montgomery.h"
#include "crypto/secret_random.h"
#include "kernels/buffer.h"
#include "kernels/cpu/poly_arithmetic.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kDegree = 4096;
constexpr std::array<uint32_t, 2> kPrimes{1073692673, 1073668097};

class Timer {
 public:
  // Each run is timed until `device` is idle. With no device, it is timed until it returns.
  explicit Timer(Device* device) : device_(device) {}

  // Records the time of one `unit`, from the median of a few runs that each do `count` of them.
  void time(Unit unit, size_t count, const std::function<void()>& run) {
    std::array<double, 6> seconds{};
    for (double& one : seconds) {
      const Stopwatch watch;
      run();
      if (device_ != nullptr) device_->wait();
      one = watch.seconds();
    }
    std::ranges::sort(seconds);
    calibration.each[unit] = seconds[2] / static_cast<double>(count);
  }

  Calibration calibration = Calibration::reference();

 private:
  Device* device_;
};

// Any bytes will do for a matrix, but fresh pages of zeros would all be one page.
void time_scans(Timer& timer, Device& device, const RingView& ring, size_t bytes) {
  constexpr size_t kColumns = 8 * kKiB;
  constexpr size_t kBatch = 16;
  const size_t rows = bytes / kColumns;
  const Allocation memory = device.allocate(bytes);
  auto* start = memory.data<uint8_t>();
  const Bytes pattern(256 * kKiB, 0x15);
  for (size_t at = 0; at < bytes; at += pattern.size()) device.upload(start + at, pattern);
  const size_t height = 32;
  const size_t width = bytes / sizeof(uint32_t) / ring.poly_words() / height;
  const Buffer<uint32_t> sums(device, std::max(kBatch * kColumns, 2 * width * ring.poly_words()));
  const Rows<uint8_t> byte_sums{reinterpret_cast<uint8_t*>(sums.data()), 0};
  auto* words = memory.data<uint32_t>();

  const ByteMatrix matrix{memory, rows, kColumns};
  timer.time(Unit::kWordScan, bytes,
             [&] { device.word_product(matrix, 1, {words, 0}, {sums.data(), 0}); });
  // A batch is bound by arithmetic, so a part of the matrix will do.
  const ByteMatrix part = matrix.block(0, 0, divide_up(rows, 4), kColumns);
  timer.time(Unit::kWordBatch, kBatch * part.rows * kColumns,
             [&] { device.word_product(part, kBatch, {words, 0}, {sums.data(), kColumns}); });
  timer.time(Unit::kFieldScan, bytes,
             [&] { device.field_product({&matrix, 1}, 1, {start, 0}, {&byte_sums, 1}); });
  // The pattern selects three rows in eight, and a query one in two.
  timer.time(Unit::kXorScan, bytes / 4 * 3, [&] {
    device.xor_product({{start, kColumns}, rows, kColumns, 1, {start, 0}, byte_sums});
  });
  const auto grid = [&](uint32_t* data, size_t columns) {
    return Polys::grid(data, 2, columns, columns * ring.poly_words(), ring.poly_words());
  };
  timer.time(Unit::kRingScan, bytes, [&] {
    device.ring_product(ring, grid(sums.data(), width), grid(words, height), {words, height, width},
                        Output::kAssign);
  });
}

size_t ring_polys(size_t parallel_transforms) {
  return std::max<size_t>(16, 2 * parallel_transforms);
}

// `device` is a Device or a PolyArithmetic, and `zeros` has room for three times `count`
// polynomials.
template <class Arithmetic>
void time_ring(Timer& timer, Arithmetic& device, const RingView& ring, uint32_t* zeros,
               size_t count) {
  const size_t words = count * ring.poly_words();
  const Polys polys = Polys::list(zeros, count, ring.poly_words());
  const Polys factors = Polys::list(zeros + words, count, 2 * ring.poly_words());
  const Rows<uint8_t> packed{reinterpret_cast<uint8_t*>(factors.data), 0};
  timer.time(Unit::kUniform, words, [&] { device.uniform(ring, polys, factors); });
  timer.time(Unit::kTransform, 2 * words, [&] {
    device.ntt(ring, polys);
    device.inverse_ntt(ring, polys);
  });
  timer.time(Unit::kMultiply, words,
             [&] { device.multiply(ring, polys, polys, factors, Output::kAdd); });
  timer.time(Unit::kPack, 3 * words, [&] {
    device.switch_modulus(ring, polys, polys, 26);
    device.pack(BitFields::top(1, words, 26), packed, {polys.data, 0});
    device.unpack({1, words, 26, 0}, {polys.data, 0}, {packed.data, 0});
  });
  constexpr size_t kCalls = 50;
  timer.time(Unit::kCall, kCalls, [&] {
    for (size_t i = 0; i < kCalls; ++i)
      device.unpack({1, 8, 26, 0}, {polys.data, 0}, {packed.data, 0});
  });
}

void time_host(Timer& timer) {
  timer.time(Unit::kError, kDegree, [] { sample_errors(kDegree); });
  timer.time(Unit::kTable, kPrimes.size() * kDegree, [] { const Ring ring(kDegree, kPrimes); });

  constexpr size_t kProducts = 50;
  timer.time(Unit::kBigProduct, kProducts,
             damgard_jurik::trial_products(damgard_jurik::kModulusBits, kProducts));

  // A message is copied three times between a frame and its scheme.
  v1::Frame frame;
  frame.set_data(std::string(kMiB, 'x'));
  Bytes message;
  timer.time(Unit::kCopy, kMiB, [&] {
    std::ignore = frame.ParseFromString(frame.SerializeAsString());
    message.assign(frame.data().begin(), frame.data().end());
  });
}

void time_file(Timer& timer) {
  try {
    File file = File::temporary();
    Bytes bytes(4 * kMiB, 1);
    file.write(bytes);
    timer.time(Unit::kFileRead, bytes.size(), [&] {
      file.read_at(0, bytes);
      store_le(bytes.data(), XXH3_64bits(bytes.data(), bytes.size()));
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): with no scratch space, the reference's
  }
}

fs::path cache_path(const DeviceInfo& device, size_t scan_bytes) {
  const fs::path folder = user_cache_folder();
  if (folder.empty()) return {};
  const Digest key = sha256({bytes_of(concat(BLINDFETCH_VERSION, ' ', device.model, ' ', device.isa,
                                             ' ', device.parallel_transforms, ' ', scan_bytes))});
  return folder / ("speeds-" + to_hex(ByteView(key).first(8)));
}

std::optional<Calibration> read_cache(const fs::path& path) {
  std::error_code error;
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(path, error);
  if (error || age > std::chrono::days(30) || !fs::is_regular_file(path, error))
    return std::nullopt;
  Bytes bytes(4 * kKiB);
  bytes.resize(File::open(path).read(bytes));
  v1::Speeds message;
  if (!parse_quietly(text_of(bytes), message) || message.seconds_per_unit().size() != kUnits) {
    return std::nullopt;
  }
  return Calibration::from(message);
}

Calibration cached(const fs::path& path, const std::function<Calibration()>& measure) {
  std::optional<Calibration> calibration;
  try {
    calibration = read_cache(path);
    if (calibration) return *calibration;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (!error) {
      OutputFile output(path);
      calibration = measure();
      output.file().write(bytes_of(calibration->message().SerializeAsString()));
      output.publish(Durability::kKill);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kDevice) throw;
  }
  return calibration ? *calibration : measure();
}

}  // namespace

Calibration calibrate(Device& device, size_t scan_bytes) {
  Timer timer(&device);
  const DeviceRing ring(device, Ring(kDegree, kPrimes));
  const size_t count = ring_polys(device.info().parallel_transforms);
  const Buffer<uint32_t> memory(device, 3 * count * ring.view().poly_words());
  device.zero(memory.data(), memory.size() * sizeof(uint32_t));
  time_ring(timer, device, ring.view(), memory.data(), count);
  time_host(timer);
  if (scan_bytes > 0) {
    time_scans(timer, device, ring.view(), scan_bytes);
    time_file(timer);
  }
  // A GPU is rented for about as much as 64 cores. Big-number products run on the host's threads
  // whatever the device is.
  const DeviceInfo info = device.info();
  const size_t threads = info.own_memory > 0 ? available_threads() : info.parallel_transforms;
  timer.calibration.cores = static_cast<uint32_t>(info.own_memory > 0 ? 64 : threads);
  timer.calibration.each[Unit::kBigProduct] /=
      static_cast<double>(std::min(threads, available_threads()));
  return timer.calibration;
}

Calibration calibrate_client() {
  Timer timer(nullptr);
  const Ring ring(kDegree, kPrimes);
  const cpu::PolyArithmetic arithmetic;
  const Allocation memory =
      allocate_aligned(3 * ring_polys(1) * ring.poly_words() * sizeof(uint32_t));
  time_ring(timer, arithmetic, ring.view(), memory.data<uint32_t>(), ring_polys(1));
  time_host(timer);
  return timer.calibration;
}

Calibration cached_calibration(Device& device, size_t scan_bytes) {
  return cached(cache_path(device.info(), scan_bytes),
                [&] { return calibrate(device, scan_bytes); });
}

Calibration client_calibration() {
  const DeviceInfo one_thread{"cpu", cpu::best_poly_kernels().name, cpu::processor_model(), 1};
  return cached(cache_path(one_thread, 0), calibrate_client);
}

size_t scan_bytes_for(const DeviceInfo& device, uint64_t budget) {
  return std::bit_floor(
      std::clamp<uint64_t>(budget / 4, 2 * kMiB, device.own_memory > 0 ? kGiB : 128 * kMiB));
}

}  // namespace blindfetch
