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

// The server's half of the filter, which adds records to encrypted buffers and writes each buffer
// once it is full. filter/chunk.h defines the terms.
class FilterEvaluator {
 public:
  // The totals of one run.
  struct Counts {
    uint64_t records = 0;
    uint64_t keyless = 0;  // records with no key, which nothing can match
    uint64_t buffers = 0;
    uint64_t passed_over = 0;  // records that could not be read
  };

  // Writes the start of `output`, which must outlive it. `header` says what the records are, and
  // the rest of it is filled in here. `capacity` is the bytes of matches that one buffer holds, and
  // kInput is thrown if it is too large. Only tests give the last two arguments.
  FilterEvaluator(const v1::FilterSelector& selector, v1::FilterHeader header, uint64_t capacity,
                  File& output, uint32_t most_load = kMostLoad,
                  std::optional<size_t> most_chunks = {});

  // Adds a record to the bucket of each of its keys. filter/records.h gives its encoding.
  void add(ByteView record);
  // Counts records that could not be read, for the client to be told.
  void pass_over(uint64_t records) { counts_.passed_over += records; }
  // Writes the last buffer, and returns the totals. `ended_early` tells the client that the stream
  // was not read to its end.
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

// Reads a selector file. Throws kInput for another kind of file, and kVerification for damage.
v1::FilterSelector read_selector(File& file);

}  // namespace blindfetch::filter
