#include "kernels/cuda/resources.h"

#include <algorithm>

#include "base/allocation.h"
#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch::gpu {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a later launch is not blamed for this
  fail(ErrorKind::kDevice, "CUDA failed to ", action, ": ", cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(ErrorKind::kDevice, "cuBLASLt failed to ", action, ": ", cublas_lt().status_text(status));
}

void select_gpu(int ordinal) { check(cudaSetDevice(ordinal), "select a GPU"); }

ScopedGpu::ScopedGpu(int ordinal) : before_(ordinal) {
  cudaGetDevice(&before_);
  cudaSetDevice(ordinal);
}

ScopedGpu::~ScopedGpu() {
  cudaSetDevice(before_);
  cudaGetLastError();  // so that a later launch is not blamed for a failure in this scope
}

// Ordinary pages, and not the driver's own, so that direct reads can fill them. They are whole, so
// that no two allocations pin the same page.
Allocation allocate_pinned(int ordinal, size_t bytes) {
  const size_t whole = round_up(bytes, kPageBytes);
  Allocation pages = allocate_aligned(whole);
  const ScopedGpu selection(ordinal);
  // The system may limit what is pinned. Copies from other pages are only slower.
  if (cudaHostRegister(pages.data(), whole, cudaHostRegisterPortable) != cudaSuccess) return pages;
  const Allocation pinned(pages.data(), [ordinal](void* block) {
    const ScopedGpu owner(ordinal);
    cudaHostUnregister(block);
  });
  return pinned.holding(std::move(pages));
}

Resources::Resources(int ordinal, BitProducts bit_products)
    : ordinal_(ordinal), streams_{make_stream(), make_stream(), make_stream()} {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  multiprocessors_ = static_cast<size_t>(properties.multiProcessorCount);
  // From sm_100 on, each of those instructions is a subroutine of more than a hundred others.
  uses_bit_products_ = bit_products == BitProducts::kWhereFast && properties.major < 10;
}

Resources::Stream Resources::make_stream() const {
  select_gpu(ordinal_);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, [](cudaStream_t old) { cudaStreamDestroy(old); }};
}

Allocation Resources::allocate(size_t bytes) const {
  select_gpu(ordinal_);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), concat("allocate ", format_size(bytes)).c_str());
  // cudaFree waits for the work in flight, so queued kernels never lose their memory.
  return {memory, [ordinal = ordinal_](void* block) {
            const ScopedGpu selection(ordinal);
            cudaFree(block);
          }};
}

void Resources::wait(DeviceStream which) const {
  check(cudaStreamSynchronize(stream(which)), "finish its work");
}

void* Resources::reserve(size_t area, size_t bytes) {
  Area& held = areas_.at(area);
  if (bytes > held.bytes) {
    const size_t wanted = std::max(bytes, held.bytes + (held.bytes / 4));
    held = {};
    held = {allocate(wanted), wanted};
  }
  return held.memory.data();
}

}  // namespace blindfetch::gpu
