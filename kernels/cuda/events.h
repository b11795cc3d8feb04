// The CUDA events behind Device::record.
#pragma once

#include <cuda_runtime.h>

#include <memory>

#include "kernels/device.h"

namespace blindfetch::gpu {

// Lends out the events of one GPU. Each returns when its last handle is dropped, which may happen
// on any thread and after the pool is gone. A thread that waits for one of them sleeps.
class EventPool {
 public:
  // Creates the first events on the GPU with this CUDA device number.
  explicit EventPool(int ordinal);

  // Records an event in a stream of that GPU, which must be selected. It creates one only if all
  // are in use. Throws a kDevice Error if CUDA fails.
  Event record(cudaStream_t stream);

  // Returns CUDA's handle for an event that `record` gave.
  static cudaEvent_t handle_of(const Event& event) {
    return static_cast<cudaEvent_t>(event.handle.get());
  }

 private:
  class Store;

  std::shared_ptr<Store> store_;
};

}  // namespace blindfetch::gpu
