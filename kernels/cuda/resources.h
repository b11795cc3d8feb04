// The one object that owns a GPU's streams, its cuBLAS handle and its scratch memory.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>
#include <type_traits>

#include "base/allocation.h"
#include "kernels/cuda/cublas.h"

namespace blindfetch::gpu {

// Turn a failed call into an Error of kind kDevice.
void check(cudaError_t status, const char* action);
void check(cublasStatus_t status, const char* action);

// CUDA's calls go to the GPU that their thread last selected.
void select_gpu(int ordinal);

// Any thread may come with the next call, so each of these selects the GPU again.
class Resources {
 public:
  explicit Resources(int ordinal);

  cudaStream_t stream() const { return selected(stream_); }
  cudaStream_t copy_stream() const { return selected(copy_stream_); }
  cublasHandle_t blas() const { return selected(blas_); }
  void wait() const;

  Allocation allocate(size_t bytes) const;
  Allocation allocate_pinned(size_t bytes) const;

  // Two areas that only grow, so that a pass allocates nothing once it has run at its size. Their
  // contents last for one Device call.
  template <class Item>
  Item* scratch(size_t area, size_t count) {
    return static_cast<Item*>(reserve(area, count * sizeof(Item)));
  }

 private:
  struct Area {
    Allocation memory;
    size_t bytes = 0;
  };

  using Stream = std::shared_ptr<std::remove_pointer_t<cudaStream_t>>;

  template <class Handle>
  Handle* selected(const std::shared_ptr<Handle>& handle) const {
    select_gpu(ordinal_);
    return handle.get();
  }

  Stream make_stream() const;
  void* reserve(size_t area, size_t bytes);

  int ordinal_;
  Stream stream_;
  Stream copy_stream_;
  std::shared_ptr<std::remove_pointer_t<cublasHandle_t>> blas_;
  std::array<Area, 2> areas_;
};

}  // namespace blindfetch::gpu
