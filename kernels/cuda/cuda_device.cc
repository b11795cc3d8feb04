#include "kernels/cuda/cuda_device.h"

#include <algorithm>

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/centred_limits.h"
#include "kernels/cuda/events.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/staging.h"

namespace blindfetch {
namespace gpu {
namespace {

DeviceInfo describe_gpu(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  const std::string isa = concat("sm_", properties.major, properties.minor);
  if (properties.major < 8) {
    fail(ErrorKind::kDevice, "the GPU is ", isa, ", and blindfetch needs sm_80 or later");
  }
  size_t free = 0;
  size_t total = 0;
  select_gpu(ordinal);
  check(cudaMemGetInfo(&free, &total), "measure the GPU's memory");
  return {"cuda",
          isa,
          properties.name,
          static_cast<size_t>(properties.multiProcessorCount) * 8,
          std::min<size_t>(total / 16, 2 * kGiB),
          std::max<size_t>(free, 1)};
}

// Rows are written to a matrix in pieces of about this size, which bounds the scratch memory.
constexpr size_t kWrittenPieceBytes = 16 * kMiB;

// The greatest pitch of a two-dimensional copy: cudaDeviceProp::memPitch.
constexpr size_t kMostCopyPitch = INT32_MAX;

void queue_row_copy(const RowCopy& copy, cudaMemcpyKind kind, cudaStream_t stream,
                    const char* action) {
  const auto& [to, from, count, bytes] = copy;
  if (count == 0 || bytes == 0) return;
  if (count == 1 || (to.stride == bytes && from.stride == bytes)) {
    check(cudaMemcpyAsync(to.data, from.data, count * bytes, kind, stream), action);
  } else if (std::max(to.stride, from.stride) <= kMostCopyPitch) {
    check(cudaMemcpy2DAsync(to.data, to.stride, from.data, from.stride, bytes, count, kind, stream),
          action);
  } else {
    for (size_t i = 0; i < count; ++i) {
      check(cudaMemcpyAsync(to[i], from[i], bytes, kind, stream), action);
    }
  }
}

class CudaDevice final : public Device {
 public:
  CudaDevice(int ordinal, BitProducts bit_products)
      : info_(describe_gpu(ordinal)), resources_(ordinal, bit_products) {}

  DeviceInfo info() const override { return info_; }

  // No copy may outlive the staging memory, or the caller's.
  ~CudaDevice() override {
    for (const DeviceStream which :
         {DeviceStream::kUpload, DeviceStream::kCompute, DeviceStream::kDownload}) {
      try {
        resources_.wait(which);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed GPU copies nothing more
      }
    }
  }

  void upload(void* to, ByteView from) override { staging_.upload(to, from); }
  void download(ByteSpan to, const void* from) override { staging_.download(to, from); }

  void upload_rows(DeviceStream which, const RowCopy& rows) override {
    queue_row_copy(rows, cudaMemcpyHostToDevice, resources_.stream(which), "copy to the GPU");
  }

  void download_rows(DeviceStream which, const RowCopy& rows) override {
    queue_row_copy(rows, cudaMemcpyDeviceToHost, resources_.stream(which), "copy from the GPU");
  }

  void copy_rows(const RowCopy& rows) override {
    queue_row_copy(rows, cudaMemcpyDeviceToDevice, stream(), "copy on the GPU");
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()), "copy on the GPU");
  }

  void zero(void* to, size_t bytes) override {
    check(cudaMemsetAsync(to, 0, bytes, stream()), "clear memory");
  }

  Event record(DeviceStream which) override { return events_.record(resources_.stream(which)); }

  void order_after(DeviceStream which, const Event& event) override {
    if (!event) return;
    check(cudaStreamWaitEvent(resources_.stream(which), EventPool::handle_of(event), 0),
          "order its streams");
  }

  void wait_for(const Event& event) override {
    if (!event) return;
    select_gpu(resources_.ordinal());
    check(cudaEventSynchronize(EventPool::handle_of(event)), "finish its work");
  }

  void wait() override { staging_.wait(); }

  PinnedAllocator pinned_allocator() const override {
    return [ordinal = resources_.ordinal()](size_t bytes) {
      return gpu::allocate_pinned(ordinal, bytes);
    };
  }

  uint32_t read(const uint32_t* words, size_t count) override {
    return gpu::read(resources_, words, count);
  }

  size_t matrix_bytes(size_t rows, size_t columns) const override {
    return ColumnMatrix::padded(rows) * round_up(columns, ColumnMatrix::kColumnPadding);
  }

  void write_rows(ByteMatrix& matrix, size_t first_row, ByteView rows) override {
    const size_t count = rows.size() / matrix.columns;
    const size_t piece = std::max<size_t>(16, kWrittenPieceBytes / matrix.columns / 16 * 16);
    auto* staged = resources_.scratch<uint8_t>(0, std::min(piece, count) * matrix.columns);
    for (size_t done = 0; done < count; done += piece) {
      const size_t some = std::min(piece, count - done);
      upload(staged, rows.subspan(done * matrix.columns, some * matrix.columns));
      gpu::write_rows(matrix, first_row + done, some, staged, stream());
    }
    wait();
  }

  void arrange_rows(ByteMatrix& matrix, const uint8_t* rows) override {
    gpu::write_rows(matrix, 0, matrix.rows, rows, stream());
  }

  void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                    Rows<uint32_t> sums) override {
    gpu::word_product(resources_, tuner_, matrix, batch, words, sums);
  }

  void exact_word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                          Rows<int64_t> sums) override {
    gpu::word_product(resources_, tuner_, matrix, batch, words, sums);
  }

  void field_product(std::span<const ByteMatrix> terms, size_t batch, Rows<const uint8_t> factors,
                     std::span<const Rows<uint8_t>> sums) override {
    gpu::field_product(resources_, terms, batch, factors, sums);
  }

  void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms) override {
    gpu::add_blocks(to, terms, stream());
  }

  void xor_product(const XorProduct& product) override { gpu::xor_product(product, stream()); }
  void expand_keys(const KeyStreams& streams) override { gpu::expand_keys(streams, stream()); }
  void expand_points(const PointKeys& points) override { gpu::expand_points(points, stream()); }

  void add_rows(const RowSum& sum) override { gpu::add_rows(sum, stream()); }

  void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) override {
    gpu::pack(fields, to, from, stream());
  }

  void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) override {
    gpu::unpack(fields, to, from, stream());
  }

  void ntt(const RingView& ring, const Polys& polys) override { gpu::ntt(ring, polys, stream()); }

  void inverse_ntt(const RingView& ring, const Polys& polys) override {
    gpu::inverse_ntt(ring, polys, stream());
  }

  void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) override {
    gpu::lift(ring, to, from, modulus, stream());
  }

  void uniform(const RingView& ring, const Polys& to, const Polys& seeds) override {
    gpu::uniform(ring, to, seeds, stream());
  }

  void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                        size_t first_column, const Plaintexts& plaintexts) override {
    gpu::write_plaintexts(ring, matrix, first_row, first_column, plaintexts, stream());
  }

  void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                    const RingMatrix& matrix, Output output) override {
    gpu::ring_product(ring, to, vectors, matrix, output, stream());
  }

  void make_factors(const RingView& ring, const Polys& polys) override {
    gpu::make_factors(ring, polys, stream());
  }

  void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
                Output output) override {
    gpu::multiply(ring, to, from, factors, output, stream());
  }

  void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                      size_t first_column, const Polys& factors, Output output) override {
    gpu::column_product(ring, to, matrix, first_column, factors, output, stream());
  }

  void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                    const uint32_t* exponents) override {
    gpu::automorphism(ring, to, from, exponents, stream());
  }

  void transpose(const RingView& ring, const Polys& squares) override {
    gpu::transpose(ring, squares, stream());
  }

  void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                      uint32_t bits) override {
    gpu::switch_modulus(ring, to, from, bits, stream());
  }

  void cmux(const RingView& ring, const CmuxGates& gates) override {
    gpu::cmux(ring, gates, stream());
  }

  void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) override {
    require_digits_fit(ring, gadget);
    gpu::round_to_digit(ring, polys, gadget, stream());
  }

  bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                    const Polys& polys) override {
    require_planes_aligned(first_column, polys);
    return gpu::write_planes(resources_, ring, matrix, first_column, polys);
  }

 private:
  Allocation allocate_without_hook(size_t bytes) override { return resources_.allocate(bytes); }

  cudaStream_t stream() const { return resources_.stream(); }

  DeviceInfo info_;
  Resources resources_;
  ProductTuner tuner_{resources_};
  EventPool events_{resources_.ordinal()};
  Staging staging_{resources_};
};

// CUDA writes 12.4 as 12040.
std::string version_text(int version) { return concat(version / 1000, '.', version % 1000 / 10); }

}  // namespace
}  // namespace gpu

CudaStatus cuda_status() {
  using enum CudaStatus::Kind;
  int count = 0;  // left unwritten where there is no driver
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return {kWorking, count};
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return {kNoDevice, 0, "CUDA finds no GPU"};
  }
  if (status == cudaErrorStubLibrary) {
    return {kNoDriver, 0, "libcuda.so.1 is the CUDA toolkit's stub, and not the driver's library"};
  }
  if (status != cudaErrorInsufficientDriver) {
    return {kFailed, 0, concat("CUDA failed to start: ", cudaGetErrorString(status))};
  }
  // That status also stands for having no driver at all, whose version is 0.
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return {kNoDriver, 0, "CUDA cannot load libcuda.so.1, which comes with NVIDIA's driver"};
  }
  return {kOldDriver, 0,
          concat("NVIDIA's driver supports CUDA ", gpu::version_text(driver),
                 ", and this build needs ", gpu::version_text(CUDART_VERSION),
                 "; upgrade the driver, or rebuild with an older toolkit")};
}

std::unique_ptr<Device> open_gpu(int ordinal, BitProducts bit_products) {
  if (const CudaStatus cuda = cuda_status(); cuda.gpus == 0) fail(ErrorKind::kDevice, cuda.cause);
  return std::make_unique<gpu::CudaDevice>(ordinal, bit_products);
}

}  // namespace blindfetch
