// The one object that owns a GPU's streams and its scratch memory.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>
#include <type_traits>

#include "base/allocation.h"
#include "kernels/cuda/cublas.h"
#include "kernels/cuda/cuda_device.h"

namespace blindfetch::gpu {

// These throw a kDevice Error unless `status` is success. `action` completes "failed to".
void check(cudaError_t status, const char* action);
void check(cublasStatus_t status, const char* action);

// Makes the calling thread's later CUDA calls go to this GPU.
void select_gpu(int ordinal);

// Selects a GPU for as long as it lives, and then the one that the thread had before. It is for
// code that any thread may run, and never throws.
class ScopedGpu {
 public:
  explicit ScopedGpu(int ordinal);
  ScopedGpu(const ScopedGpu&) = delete;
  ScopedGpu& operator=(const ScopedGpu&) = delete;
  ~ScopedGpu();

 private:
  int before_;
};

// Returns zeroed pages of the host, which are pinned if the system allows it and the GPU works. Any
// thread may call it, and keeps the GPU that it has selected.
Allocation allocate_pinned(int ordinal, size_t bytes);

// The streams and memory of one GPU. Consecutive calls may come from different threads, so `stream`
// selects the GPU again. A failure throws a kDevice Error.
class Resources {
 public:
  // Creates the streams on the GPU with this CUDA device number.
  Resources(int ordinal, BitProducts bit_products);

  // Returns the GPU's CUDA device number.
  int ordinal() const { return ordinal_; }

  // These return its number of multiprocessors, and whether to use its 1-bit tensor instructions.
  size_t multiprocessors() const { return multiprocessors_; }
  bool uses_bit_products() const { return uses_bit_products_; }

  // Selects the GPU, and returns one of its streams.
  cudaStream_t stream(DeviceStream which = DeviceStream::kCompute) const {
    select_gpu(ordinal_);
    return streams_.at(static_cast<size_t>(which)).get();
  }

  // Returns when all the work on a stream has finished.
  void wait(DeviceStream which = DeviceStream::kCompute) const;

  // Returns memory on the GPU, with any contents. Freeing it waits for the work in flight.
  Allocation allocate(size_t bytes) const;

  // Returns room on the GPU for `count` items, in area 0 or 1. The areas only grow, so that a scan
  // allocates nothing once it has run at its size. Their contents last for one Device call.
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

  Stream make_stream() const;
  void* reserve(size_t area, size_t bytes);

  int ordinal_;
  std::array<Stream, 3> streams_;  // in the order of DeviceStream
  std::array<Area, 2> areas_;
  size_t multiprocessors_;
  bool uses_bit_products_;
};

}  // namespace blindfetch::gpu
