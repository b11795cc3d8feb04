// Running a selector over records. What it does depends on the records alone.
#pragma once

#include "kernels/cpu/scattered_sums.h"
#include "kernels/host_memory_device.h"
#include "schemes/crypto/rlwe_evaluator.h"
#include "schemes/filter/chunk.h"
#include "schemes/filter/files.h"
#include "schemes/filter/records.h"

namespace blindfetch::filter {

class Sieve {
 public:
  struct Counts {
    uint64_t records = 0;
    uint64_t keyless = 0;
    uint64_t buffers = 0;
    uint64_t most_in_a_buffer = 0;  // bytes of all the buckets' streams
  };

  // `header` says what the records are, and the rest of it is filled in here.
  Sieve(const v1::FilterSelector& selector, v1::FilterHeader header, uint64_t capacity,
        File& output, uint32_t most_load = kMostLoad);

  void add(ByteView record);
  Counts finish();

 private:
  void append(Chunk& chunk, ByteView bytes);
  void absorb(Chunk& chunk);
  void write_buffer(bool is_last);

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
  uint64_t buffered_ = 0;

  cpu::ScatteredSums cells_;
  std::vector<uint32_t> coefficients_;
  Buffer<uint32_t> scratch_;
  std::vector<uint16_t> added_;  // by each bucket to each cell
  std::vector<uint32_t> loads_;
};

// Refuses one that is damaged.
v1::FilterSelector read_selector(File& file);

}  // namespace blindfetch::filter
