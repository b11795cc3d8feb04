// The emulated GPUs' memory, and the CUDA calls that use it.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/sizes.h"
#include "tests/emulation/cuda/streams.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
struct CUstream_st {
  int ordinal;
  size_t index;
};

struct CUevent_st {
  int ordinal;
  bool is_timing;
  blindfetch::emulation::Clock point;  // empty until it is recorded
  double milliseconds = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace blindfetch::emulation {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMemoryBytes = 2 * kGiB;
constexpr int kGarbage = 0xCD;
constexpr cudaError_t kRaceError = cudaErrorIllegalState;

using Ranges = std::map<char*, size_t, std::less<>>;

bool holds(const Ranges& ranges, const void* start, size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  auto after = ranges.upper_bound(first);
  if (after == ranges.begin()) return false;
  --after;
  return first + bytes <= after->first + after->second;
}

bool touches(const Ranges& ranges, const Region& region) {
  const auto next = ranges.lower_bound(region.start);
  return holds(ranges, region.start, 1) ||
         (next != ranges.end() && next->first < region.start + region.extent());
}

struct Gpu {
  void set_access(int access) {
    for (const auto& [start, bytes] : allocations) mprotect(start, bytes, access);
    is_running = access != PROT_NONE;
  }

  cudaError_t fault() const {
    if (has_raced) return kRaceError;
    return broken ? cudaErrorLaunchFailure : cudaSuccess;
  }

  Ranges allocations;
  Streams streams;
  Activity activity;
  std::optional<uint64_t> skipped_wait;  // as a value of activity.stream_waits
  bool is_running = false;
  bool has_raced = false;
  std::atomic<bool> broken = false;
};

// One GPU runs at a time, so that only its own memory is open.
struct Machine {
  std::recursive_mutex mutex;
  std::array<Gpu, kGpuCount> gpus;
  Ranges pinned;
  std::atomic<Driver> driver = Driver::kWorking;
};

Machine& machine() {
  static Machine instance;
  return instance;
}

thread_local int selected = 0;

Gpu& gpu(int ordinal = selected) { return machine().gpus.at(static_cast<size_t>(ordinal)); }

// The caller of each function from here on holds the machine's lock.
cudaError_t run_to(Gpu& owner, const Clock& point) {
  if (const cudaError_t fault = owner.fault(); fault != cudaSuccess) {
    owner.streams.drop_all();
    return fault;
  }
  if (owner.streams.has_reached(point)) return cudaSuccess;
  owner.set_access(PROT_READ | PROT_WRITE);
  owner.streams.run_to(point, owner.activity);
  owner.set_access(PROT_NONE);
  return cudaSuccess;
}

cudaError_t host_wait(Gpu& owner, const Clock& point) {
  ++owner.activity.host_waits;
  return run_to(owner, point);
}

Gpu& owner_of(cudaStream_t stream) {
  if (stream->ordinal != selected) throw std::logic_error("the stream's GPU is not selected");
  return gpu();
}

cudaError_t push_unless_racing(cudaStream_t stream, Work work) {
  Gpu& owner = owner_of(stream);
  if (!owner.has_raced && owner.streams.races(stream->index, work)) {
    owner.has_raced = true;
    ++owner.activity.races;
  }
  if (owner.has_raced) return kRaceError;
  owner.streams.push(stream->index, std::move(work));
  return cudaSuccess;
}

void fill_with_garbage(const Gpu& owner, char* start, const Region& rows) {
  const bool is_closed = !owner.is_running && holds(owner.allocations, start, 1);
  const size_t lead = reinterpret_cast<uintptr_t>(start) % kPage;
  if (is_closed) mprotect(start - lead, lead + rows.extent(), PROT_READ | PROT_WRITE);
  for (size_t i = 0; i < rows.rows; ++i)
    std::memset(start + (i * rows.pitch), kGarbage, rows.bytes);
  if (is_closed) mprotect(start - lead, lead + rows.extent(), PROT_NONE);
}

cudaError_t push_copy(char* to, size_t to_pitch, const Region& from, cudaMemcpyKind kind,
                      cudaStream_t stream) {
  if (from.bytes == 0 || from.rows == 0) return cudaSuccess;
  Gpu& owner = owner_of(stream);
  const Region written{to, from.bytes, from.rows, to_pitch};
  const bool up = kind == cudaMemcpyHostToDevice;
  const bool down = kind == cudaMemcpyDeviceToHost;
  if (holds(owner.allocations, to, written.extent()) == down ||
      holds(owner.allocations, from.start, from.extent()) == up) {
    return cudaErrorInvalidValue;
  }
  const Region& host = up ? from : written;
  const bool is_pinned = (up || down) && touches(machine().pinned, host);
  if (is_pinned && !holds(machine().pinned, host.start, host.extent())) {
    return cudaErrorInvalidValue;
  }
  if (up) ++owner.activity.uploads;
  if (down) ++owner.activity.downloads;
  // CUDA may wait for such a copy, and does not promise to. So it is counted, and still delayed.
  if (down && !is_pinned) ++owner.activity.host_waits;

  Work work{[=] {
              for (size_t i = 0; i < from.rows; ++i) {
                std::memcpy(to + (i * to_pitch), from.start + (i * from.pitch), from.bytes);
              }
            },
            from, written};
  if (is_pinned) work.begin = [&owner, to, written] { fill_with_garbage(owner, to, written); };
  work.is_pinned_upload = is_pinned && up;
  return push_unless_racing(stream, std::move(work));
}

}  // namespace

void set_broken(bool broken, int ordinal) { gpu(ordinal).broken = broken; }

void set_driver(Driver driver) { machine().driver = driver; }

void skip_stream_wait(uint64_t calls_before, int ordinal) {
  const std::scoped_lock lock(machine().mutex);
  gpu(ordinal).skipped_wait = gpu(ordinal).activity.stream_waits + calls_before;
}

Activity activity(int ordinal) {
  const std::scoped_lock lock(machine().mutex);
  return gpu(ordinal).activity;
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::scoped_lock lock(machine().mutex);
  owner_of(stream).streams.push(stream->index, {std::move(work)});
}

void enqueue_product(cudaStream_t stream, float milliseconds, std::function<void()> work,
                     std::function<void()> stand_in) {
  const std::scoped_lock lock(machine().mutex);
  owner_of(stream).streams.push(
      stream->index,
      {.run = std::move(work), .stand_in = std::move(stand_in), .milliseconds = milliseconds});
}

bool is_device_memory(const void* start, size_t bytes) {
  const std::scoped_lock lock(machine().mutex);
  return holds(gpu().allocations, start, bytes);
}

}  // namespace blindfetch::emulation

using blindfetch::round_up;
using namespace blindfetch::emulation;

// CUDA's functions, with parameters named in this project's way.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDeviceCount(int* count) {
  switch (machine().driver.load()) {
    case Driver::kAbsent:
    case Driver::kOld:
      return cudaErrorInsufficientDriver;
    case Driver::kStub:
      return cudaErrorStubLibrary;
    case Driver::kWithoutGpus:
      return cudaErrorNoDevice;
    case Driver::kMismatched:
      return cudaErrorSystemDriverMismatch;
    case Driver::kWorking:
      break;
  }
  *count = kGpuCount;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine().driver == Driver::kOld ? 11040 : CUDART_VERSION;
  if (machine().driver == Driver::kAbsent) *version = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  if (ordinal < 0 || ordinal >= kGpuCount) return cudaErrorInvalidDevice;
  selected = ordinal;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = selected;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"emulated GPU"};
  properties->major = 9;
  properties->multiProcessorCount = 2;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const std::scoped_lock lock(machine().mutex);
  *free = *total = kMemoryBytes;
  for (const auto& [start, bytes] : gpu().allocations) *free -= std::min(*free, bytes);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) return "out of memory";
  if (status == kRaceError) return "two streams race for the same memory";
  if (status == cudaErrorSystemDriverMismatch) return "the driver's parts differ in version";
  return status == cudaErrorLaunchFailure ? "unspecified launch failure" : "invalid argument";
}

// Each allocation lies between two pages that are never accessible.
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  const std::scoped_lock lock(machine().mutex);
  ++gpu().activity.allocations;
  if (bytes > kMemoryBytes) return cudaErrorMemoryAllocation;
  const size_t span = round_up(bytes, kPage);
  void* mapping = mmap(nullptr, span + (2 * kPage), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* start = static_cast<char*>(mapping) + kPage;
  mprotect(start, span, PROT_READ | PROT_WRITE);
  std::memset(start, kGarbage, span);
  mprotect(start, span, PROT_NONE);
  ASAN_POISON_MEMORY_REGION(start + bytes, span - bytes);
  gpu().allocations[start] = bytes;
  *memory = start;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::scoped_lock lock(machine().mutex);
  host_wait(gpu(), gpu().streams.end_of_all());
  const auto allocation = gpu().allocations.extract(static_cast<char*>(memory));
  if (allocation.empty()) return cudaErrorInvalidValue;
  const size_t span = round_up(allocation.mapped(), kPage);
  ASAN_UNPOISON_MEMORY_REGION(allocation.key(), span);
  munmap(allocation.key() - kPage, span + (2 * kPage));
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned /*flags*/) {
  const std::scoped_lock lock(machine().mutex);
  ++gpu().activity.allocations;
  if (const cudaError_t fault = gpu().fault(); fault != cudaSuccess) return fault;
  if (bytes == 0 || reinterpret_cast<uintptr_t>(memory) % kPage != 0 || bytes % kPage != 0) {
    return cudaErrorInvalidValue;  // or two ranges could share a page
  }
  machine().pinned[static_cast<char*>(memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* memory) {
  const std::scoped_lock lock(machine().mutex);
  return machine().pinned.erase(static_cast<char*>(memory)) == 1 ? cudaSuccess
                                                                 : cudaErrorInvalidValue;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::scoped_lock lock(machine().mutex);
  *stream = new CUstream_st{selected, gpu().streams.open()};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::scoped_lock lock(machine().mutex);
  Gpu& owner = gpu(stream->ordinal);
  const cudaError_t status = run_to(owner, owner.streams.end_of(stream->index));
  owner.streams.close(stream->index);
  if (!owner.streams.any_open()) owner.has_raced = false;
  delete stream;
  return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::scoped_lock lock(machine().mutex);
  Gpu& owner = gpu(stream->ordinal);
  return host_wait(owner, owner.streams.end_of(stream->index));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const std::scoped_lock lock(machine().mutex);
  ++gpu().activity.allocations;
  *event = new CUevent_st{selected, (flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::scoped_lock lock(machine().mutex);
  if (event->ordinal != stream->ordinal) return cudaErrorInvalidResourceHandle;
  Streams& streams = owner_of(stream).streams;
  event->point = streams.end_of(stream->index);
  if (event->is_timing) event->milliseconds = streams.mark_time(stream->index);
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  const std::scoped_lock lock(machine().mutex);
  for (cudaEvent_t event : {start, stop}) {
    if (!event->is_timing || event->point.empty()) return cudaErrorInvalidResourceHandle;
    if (!gpu(event->ordinal).streams.has_reached(event->point)) return cudaErrorNotReady;
  }
  *milliseconds = static_cast<float>(stop->milliseconds - start->milliseconds);
  return cudaSuccess;
}

// CUDA takes another GPU's event too, but a Device does not.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const std::scoped_lock lock(machine().mutex);
  if (event->ordinal != stream->ordinal) return cudaErrorInvalidResourceHandle;
  Gpu& owner = owner_of(stream);
  const uint64_t call = owner.activity.stream_waits++;
  if (owner.skipped_wait != call) owner.streams.order_after(stream->index, event->point);
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const std::scoped_lock lock(machine().mutex);
  return host_wait(gpu(event->ordinal), event->point);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::scoped_lock lock(machine().mutex);
  return push_copy(static_cast<char*>(to), bytes, {static_cast<const char*>(from), bytes, 1, bytes},
                   kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  if (bytes > std::min(to_pitch, from_pitch) || std::max(to_pitch, from_pitch) > INT32_MAX) {
    return cudaErrorInvalidPitchValue;
  }
  const std::scoped_lock lock(machine().mutex);
  return push_copy(static_cast<char*>(to), to_pitch,
                   {static_cast<const char*>(from), bytes, rows, from_pitch}, kind, stream);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  const std::scoped_lock lock(machine().mutex);
  attributes->type =
      holds(machine().pinned, memory, 1) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  if (!is_device_memory(to, bytes)) return cudaErrorInvalidValue;
  const std::scoped_lock lock(machine().mutex);
  const Region written{static_cast<char*>(to), bytes, bytes == 0 ? 0U : 1U, bytes};
  return push_unless_racing(stream, {[=] { std::memset(to, value, bytes); }, {}, written});
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
