// The one object that owns the GPU's stream, its cuBLAS handle and its scratch memory.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>
#include <type_traits>

#include "kernels/cuda/cublas.h"

namespace blindfetch::gpu {

// Turn a failed call into an Error of kind kDevice.
void check(cudaError_t status, const char* action);
void check(cublasStatus_t status, const char* action);

std::shared_ptr<void> allocate(size_t bytes);

class Resources {
 public:
  Resources();

  cudaStream_t stream() const { return stream_.get(); }
  cublasHandle_t blas() const { return blas_.get(); }
  void wait() const;

  // Two areas that only grow, so that a pass allocates nothing once it has run at its size. Their
  // contents last for one Device call.
  template <class Item>
  Item* scratch(size_t area, size_t count) {
    return static_cast<Item*>(reserve(area, count * sizeof(Item)));
  }

 private:
  struct Area {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
  };

  void* reserve(size_t area, size_t bytes);

  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
  std::shared_ptr<std::remove_pointer_t<cublasHandle_t>> blas_;
  std::array<Area, 2> areas_;
};

}  // namespace blindfetch::gpu
