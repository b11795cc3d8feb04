// The emulated GPU's memory and streams.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/sizes.h"

struct CUstream_st {  // NOLINT(readability-identifier-naming): CUDA's name
  std::vector<std::function<void()>> queue;
};

namespace blindfetch::emulation {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMemoryBytes = 2 * kGiB;

struct Gpu {
  std::recursive_mutex mutex;
  std::map<char*, size_t, std::less<>> allocations;
  std::set<cudaStream_t> streams;
  std::atomic<bool> broken = false;
};

Gpu& gpu() {
  static Gpu instance;
  return instance;
}

void set_access(int access) {
  for (const auto& [start, bytes] : gpu().allocations) mprotect(start, bytes, access);
}

cudaError_t drain(cudaStream_t stream) {
  const std::scoped_lock lock(gpu().mutex);
  const auto queue = std::exchange(stream->queue, {});
  if (gpu().broken) return cudaErrorLaunchFailure;
  if (queue.empty()) return cudaSuccess;
  set_access(PROT_READ | PROT_WRITE);
  for (const auto& work : queue) work();
  set_access(PROT_NONE);
  return cudaSuccess;
}

}  // namespace

void set_broken(bool broken) { gpu().broken = broken; }

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::scoped_lock lock(gpu().mutex);
  stream->queue.push_back(std::move(work));
}

bool is_device_memory(const void* start, size_t bytes) {
  const std::scoped_lock lock(gpu().mutex);
  const auto* first = static_cast<const char*>(start);
  auto after = gpu().allocations.upper_bound(first);
  if (after == gpu().allocations.begin()) return false;
  --after;
  return first + bytes <= after->first + after->second;
}

}  // namespace blindfetch::emulation

using blindfetch::round_up;
using namespace blindfetch::emulation;

// CUDA's functions, with parameters named in this project's way.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"emulated GPU"};
  properties->totalGlobalMem = kMemoryBytes;
  properties->major = 9;
  properties->multiProcessorCount = 2;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) return "out of memory";
  return status == cudaErrorLaunchFailure ? "unspecified launch failure" : "invalid argument";
}

// Each allocation lies between two pages that are never accessible.
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  const std::scoped_lock lock(gpu().mutex);
  if (bytes > kMemoryBytes) return cudaErrorMemoryAllocation;
  const size_t span = round_up(bytes, kPage);
  void* mapping = mmap(nullptr, span + (2 * kPage), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* start = static_cast<char*>(mapping) + kPage;
  mprotect(start, span, PROT_READ | PROT_WRITE);
  std::memset(start, 0xCD, span);
  mprotect(start, span, PROT_NONE);
  ASAN_POISON_MEMORY_REGION(start + bytes, span - bytes);
  gpu().allocations[start] = bytes;
  *memory = start;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::scoped_lock lock(gpu().mutex);
  for (cudaStream_t stream : gpu().streams) drain(stream);
  const auto allocation = gpu().allocations.extract(static_cast<char*>(memory));
  if (allocation.empty()) return cudaErrorInvalidValue;
  const size_t span = round_up(allocation.mapped(), kPage);
  ASAN_UNPOISON_MEMORY_REGION(allocation.key(), span);
  munmap(allocation.key() - kPage, span + (2 * kPage));
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::scoped_lock lock(gpu().mutex);
  *stream = *gpu().streams.insert(new CUstream_st).first;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::scoped_lock lock(gpu().mutex);
  const cudaError_t status = drain(stream);
  gpu().streams.erase(stream);
  delete stream;
  return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return drain(stream); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (is_device_memory(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      is_device_memory(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  if (!is_device_memory(to, bytes)) return cudaErrorInvalidValue;
  enqueue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
