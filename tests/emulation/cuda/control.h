// What a test can change about the emulated GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace blindfetch::emulation {

// A thread runs until its next barrier before another starts, so a missing barrier gives a wrong
// result in at least one of these orders. Blocks run in the same order.
enum class Order : uint8_t { kForward, kReversed, kShuffled };
void set_order(Order order);

inline constexpr int kGpuCount = 3;

// While broken, a GPU loses its queued work and every wait fails, as after a real fault.
void set_broken(bool broken, int ordinal = 0);

// What CUDA meets as it starts. With any but the first, it offers no GPU.
enum class Driver : uint8_t { kWorking, kAbsent, kStub, kOld, kWithoutGpus, kMismatched };
void set_driver(Driver driver);

// Makes a GPU ignore one call of cudaStreamWaitEvent: the one after the next `calls_before`.
void skip_stream_wait(uint64_t calls_before, int ordinal = 0);

// How many kernels cuBLASLt offers for each shape and operand order.
inline constexpr size_t kCandidateCount = 4;

// One call of cublasLtMatmul: the sizes of its operands, and which candidate it names.
struct CandidateRun {
  size_t first_columns;
  size_t second_columns;
  size_t terms;
  size_t index;
};

// Sets the function that each such call asks for its milliseconds. It returns none for a candidate
// that is not supported. An empty function restores the default, which varies with the shape.
using CandidateTiming = std::function<std::optional<float>(const CandidateRun&)>;
void set_candidate_timing(CandidateTiming wanted);

// Returns how many operations, layouts and preferences cuBLASLt has created.
uint64_t cublas_descriptors_made();

// What a GPU has done since the program started.
struct Activity {
  uint64_t steps = 0;                       // kernels and copies that have run
  uint64_t steps_beside_a_pinned_copy = 0;  // while another stream uploaded pinned memory
  uint64_t allocations = 0;                 // of its memory, of pinned memory and of events
  uint64_t host_waits = 0;    // for a stream or an event, in cudaFree, or to fill unpinned memory
  uint64_t stream_waits = 0;  // calls of cudaStreamWaitEvent
  uint64_t uploads = 0;       // calls, whatever their number of rows
  uint64_t downloads = 0;
  uint64_t races = 0;  // each makes the GPU fail until all its streams have been destroyed
};
Activity activity(int ordinal = 0);

}  // namespace blindfetch::emulation
