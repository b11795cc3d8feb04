#include "bench/served/simulated_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/served/h100_times.h"
#include "kernels/cmux.h"

namespace blindfetch::bench {
namespace {

// Each stream is only the time at which it falls idle, and an event is such a time. The streams do
// not slow each other, as a card's copy engines and its multiprocessors hardly do.
class SimulatedDevice final : public Device {
 public:
  DeviceInfo info() const override {
    return {.kind = kSimulatedKind,
            .isa = "none",
            .model = "a simulation of an H100, which computes nothing",
            .parallel_transforms = 132 * 8,
            .scratch_bytes = 2 * kGiB,
            .own_memory = 78 * kGiB};
  }

  void upload(void* /*to*/, ByteView from) override { compute(h100::upload_seconds(from.size())); }

  void download(ByteSpan to, const void* /*from*/) override {
    compute(h100::download_seconds(to.size()));
    std::ranges::fill(to, 0);
  }

  void upload_rows(DeviceStream stream, const RowCopy& copy) override {
    launch(stream, h100::upload_seconds(copy.count * copy.bytes));
  }

  void download_rows(DeviceStream stream, const RowCopy& copy) override {
    launch(stream, h100::download_seconds(copy.count * copy.bytes));
  }

  void copy_rows(const RowCopy& copy) override { touch(2 * copy.count * copy.bytes); }
  void copy(void* /*to*/, const void* /*from*/, size_t bytes) override { touch(2 * bytes); }
  void zero(void* /*to*/, size_t bytes) override { touch(bytes); }

  Event record(DeviceStream stream) override {
    launch(stream, 0);
    return {std::make_shared<Clock::time_point>(idle_at(stream))};
  }

  void order_after(DeviceStream stream, const Event& event) override {
    if (!event) return;
    launch(stream, 0);
    idle_at(stream) = std::max(idle_at(stream), time_of(event));
  }

  void wait_for(const Event& event) override {
    if (event) std::this_thread::sleep_until(time_of(event));
  }

  void wait() override { std::this_thread::sleep_until(idle_at(DeviceStream::kCompute)); }

  PinnedAllocator pinned_allocator() const override { return allocate_aligned; }

  uint32_t read(const uint32_t* /*words*/, size_t count) override {
    touch(count * sizeof(uint32_t));
    wait();
    return 0;
  }

  // The padding is that of the CUDA device.
  size_t matrix_bytes(size_t rows, size_t columns) const override {
    return round_up(rows, rows < 128 ? 16 : 128) * round_up(columns, 16);
  }

  void write_rows(ByteMatrix& /*matrix*/, size_t /*first_row*/, ByteView rows) override {
    compute(h100::upload_seconds(rows.size()) + h100::memory_seconds(2 * rows.size()));
    wait();
  }

  void arrange_rows(ByteMatrix& matrix, const uint8_t* /*rows*/) override {
    touch(2 * bytes_in(matrix));
  }

  void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> /*words*/,
                    Rows<uint32_t> /*sums*/) override {
    compute(h100::word_product_seconds(bytes_in(matrix), batch));
  }

  void exact_word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> /*words*/,
                          Rows<int64_t> /*sums*/) override {
    compute(h100::exact_word_product_seconds(bytes_in(matrix), batch));
  }

  // Each further term costs a read of it.
  void field_product(std::span<const ByteMatrix> terms, size_t batch,
                     Rows<const uint8_t> /*factors*/,
                     std::span<const Rows<uint8_t>> /*sums*/) override {
    const size_t bytes = bytes_in(terms[0]);
    compute(h100::field_product_seconds(bytes, batch) +
            h100::memory_seconds((terms.size() - 1) * bytes));
  }

  void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms) override {
    compute(h100::memory_seconds((terms.size() + 1) * bytes_in(to)));
  }

  // The timed product of one query skipped half of the rows.
  void xor_product(const XorProduct& product) override {
    const size_t bytes = product.rows * product.columns;
    compute(std::max(h100::xor_product_seconds(bytes, product.batch),
                     product.reads_every_row ? h100::memory_seconds(bytes) : 0));
  }

  void expand_keys(const KeyStreams& streams) override {
    touch(streams.count * streams.blocks * 64);
  }

  // No card has been timed. This takes a shared-memory look-up for each lane in each cycle, at half
  // of an H100's 132 x 32 lanes and 1.7 GHz. A leaf has about 1,300.
  void expand_points(const PointKeys& points) override {
    compute(1300.0 * static_cast<double>(points.count * points.leaves) / (0.5 * 132 * 32 * 1.7e9));
  }

  void add_rows(const RowSum& sum) override { touch(3 * sum.rows * sum.count * sizeof(uint64_t)); }

  void pack(const BitFields& fields, Rows<uint8_t> /*to*/, Rows<const uint32_t> /*from*/) override {
    touch_fields(fields);
  }

  void unpack(const BitFields& fields, Rows<uint32_t> /*to*/,
              Rows<const uint8_t> /*from*/) override {
    touch_fields(fields);
  }

  void ntt(const RingView& ring, const Polys& polys) override { transform(ring, polys.count()); }

  void inverse_ntt(const RingView& ring, const Polys& polys) override {
    transform(ring, polys.count());
  }

  void lift(const RingView& ring, const Polys& to, const Polys& /*from*/,
            uint32_t /*modulus*/) override {
    transform(ring, to.count());
  }

  void uniform(const RingView& ring, const Polys& to, const Polys& /*seeds*/) override {
    touch_polys(ring, to.count());
  }

  void write_plaintexts(const RingView& ring, const RingMatrix& /*matrix*/, size_t /*first_row*/,
                        size_t /*first_column*/, const Plaintexts& plaintexts) override {
    transform(ring, plaintexts.rows * plaintexts.columns());
  }

  void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                    const RingMatrix& matrix, Output /*output*/) override {
    touch_polys(ring, (matrix.rows * matrix.columns) + vectors.count() + to.count());
  }

  void make_factors(const RingView& ring, const Polys& polys) override {
    touch_polys(ring, 2 * polys.count());
  }

  void multiply(const RingView& ring, const Polys& to, const Polys& /*from*/,
                const Polys& /*factors*/, Output /*output*/) override {
    compute(h100::fma_seconds(to.count() * ring.poly_words()));
  }

  // The multiplications need no pass over memory of their own, so only the NTTs count.
  void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                      size_t /*first_column*/, const Polys& /*factors*/,
                      Output /*output*/) override {
    transform(ring, to.count() * divide_up(matrix.rows, ring.degree()));
  }

  void automorphism(const RingView& ring, const Polys& to, const Polys& /*from*/,
                    const uint32_t* /*exponents*/) override {
    touch_polys(ring, 2 * to.count());
  }

  void transpose(const RingView& ring, const Polys& squares) override {
    touch_polys(ring, 2 * squares.count());
  }

  void switch_modulus(const RingView& ring, const Polys& to, const Polys& /*from*/,
                      uint32_t /*bits*/) override {
    touch(to.count() * (ring.poly_words() + ring.degree()) * sizeof(uint32_t));
  }

  // This is an estimate, for the gate has not been timed on a card. For each prime it counts four
  // NTTs and four products, each at the time that it took as a kernel of its own.
  void cmux(const RingView& ring, const CmuxGates& gates) override {
    check_cmux(ring, gates);
    const size_t words = 4 * gates.to.masks.count() * ring.poly_words();
    compute(h100::ntt_seconds(words, ring.log_degree) + h100::fma_seconds(words));
  }

  void round_to_digit(const RingView& ring, const Polys& polys, uint64_t /*gadget*/) override {
    touch_polys(ring, 2 * polys.count());
  }

  bool write_planes(const RingView& ring, ByteMatrix& /*matrix*/, size_t /*first_column*/,
                    const Polys& polys) override {
    touch(polys.count() * (ring.poly_words() + ring.degree()) * sizeof(uint32_t));
    wait();
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // The host's time for each call that it queues. This is an assumption and was not measured: it is
  // taken to equal the fixed cost of a copy.
  static constexpr std::chrono::nanoseconds kLaunchTime{3400};

  static size_t bytes_in(const ByteMatrix& matrix) { return matrix.rows * matrix.columns; }

  static Clock::time_point time_of(const Event& event) {
    return *static_cast<const Clock::time_point*>(event.handle.get());
  }

  Allocation allocate_without_hook(size_t bytes) override {
    const size_t length = std::max<size_t>(bytes, 1);
    void* address =
        mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED) {
      fail(ErrorKind::kUnavailable, "the simulated device cannot have ", format_size(bytes),
           " of addresses: ", system_message(errno));
    }
    return {address, [length](void* block) { munmap(block, length); }};
  }

  Clock::time_point& idle_at(DeviceStream stream) {
    return idle_at_.at(static_cast<size_t>(stream));
  }

  // Keeps the calling thread busy for a launch, and then the stream for this long.
  void launch(DeviceStream stream, double seconds) {
    const Clock::time_point launched = Clock::now() + kLaunchTime;
    while (Clock::now() < launched) {
    }
    idle_at(stream) = std::max(idle_at(stream), launched) +
                      std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  void compute(double seconds) { launch(DeviceStream::kCompute, seconds); }
  void touch(size_t bytes) { compute(h100::memory_seconds(bytes)); }

  void touch_polys(const RingView& ring, size_t count) {
    touch(count * ring.poly_words() * sizeof(uint32_t));
  }

  void touch_fields(const BitFields& fields) {
    touch(fields.rows * (fields.row_bytes() + (fields.count * sizeof(uint32_t))));
  }

  void transform(const RingView& ring, size_t count) {
    compute(h100::ntt_seconds(count * ring.poly_words(), ring.log_degree));
  }

  std::array<Clock::time_point, 3> idle_at_{};  // for each DeviceStream
};

}  // namespace

std::unique_ptr<Device> make_simulated_device() { return std::make_unique<SimulatedDevice>(); }

}  // namespace blindfetch::bench
