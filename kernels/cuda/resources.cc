#include "kernels/cuda/resources.h"

#include <algorithm>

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
  fail(ErrorKind::kDevice, "cuBLAS failed to ", action, ": ", cublas().status_text(status));
}

std::shared_ptr<void> allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), concat("allocate ", format_size(bytes)).c_str());
  // cudaFree waits for the work in flight, so queued kernels never lose their memory.
  return {memory, [](void* block) { cudaFree(block); }};
}

Resources::Resources() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream, [](cudaStream_t old) { cudaStreamDestroy(old); });
  cublasHandle_t blas = nullptr;
  check(cublas().create(&blas), "start");
  blas_.reset(blas, [](cublasHandle_t old) { cublas().destroy(old); });
  check(cublas().set_stream(blas, stream), "take the stream");
}

void Resources::wait() const { check(cudaStreamSynchronize(stream()), "finish its work"); }

void* Resources::reserve(size_t area, size_t bytes) {
  Area& held = areas_.at(area);
  if (bytes > held.bytes) {
    const size_t wanted = std::max(bytes, held.bytes + (held.bytes / 4));
    held = {};
    held = {allocate(wanted), wanted};
  }
  return held.memory.get();
}

}  // namespace blindfetch::gpu
