// Running a selector over records. What it does depends on the records alone.
#pragma once

#include <unordered_set>

#include "crypto/rlwe/evaluator.h"
#include "filter/chunk.h"
#include "filter/files.h"
#include "filter/fill.h"
#include "filter/records.h"
#include "kernels/cpu/scattered_sums.h"
#include "kernels/host_memory_device.h"

namespace blindfetch::filter {

class FilterEvaluator {
 public:
  struct Counts {
    uint64_t records = 0;
    uint64_t keyless = 0;
    uint64_t buffers = 0;
    uint64_t passed_over = 0;
  };

  // `header` says what the records are, and the rest of it is filled in here. Only tests
  // give the last two.
  FilterEvaluator(const v1::FilterSelector& selector, v1::FilterHeader header, uint64_t capacity,
                  File& output, uint32_t most_load = kMostLoad,
                  std::optional<size_t> most_chunks = {});

  void add(ByteView record);
  // Counts a record that could not be read.
  void pass_over(uint64_t records) { counts_.passed_over += records; }
  Counts finish(bool ended_early = false);

 private:
  void append(Chunk& chunk, ByteView bytes);
  void absorb(Chunk& chunk);
  bool place(Chunk& chunk, std::span<uint32_t, kCopies> cells);
  void write_buffer(v1::FilterBuffer buffer);

  std::unique_ptr<HostMemoryDevice> cpu_;
  rlwe::Evaluator evaluator_;
  File& output_;
  KeyFinder finder_;
  uint64_t bucket_seed_;
  uint64_t chunk_seed_;
  uint32_t most_load_;
  std::vector<Chunk> open_;  // for each bucket
  std::vector<uint32_t> buckets_;
  Counts counts_;

  cpu::ScatteredSums cells_;
  std::vector<uint32_t> coefficients_;
  Buffer<uint32_t> scratch_;
  std::vector<uint16_t> added_;  // by each bucket to each cell
  std::vector<uint32_t> loads_;
  Fill fill_;
  std::unordered_set<uint64_t> placed_;  // the cells of each chunk in the buffer
};

// Refuses one that is damaged.
v1::FilterSelector read_selector(File& file);

}  // namespace blindfetch::filter
