// The client's side of the XOR schemes: the parties' selections add up to a unit vector, and so
// their replies to its row.
#pragma once

#include "schemes/multiserver/chunks/params.h"
#include "schemes/multiserver/rows/client.h"

namespace blindfetch::chunks {

// It needs every party's reply.
class Scheme : public rows::Scheme {
 public:
  // Refuses a cut that would protect less than the user asks for.
  Scheme(const Params& params, const ThreatModel& threat_model);

  const Params& params() const { return params_; }
  Work scan() const override { return {Unit::kXorScan, resident_bytes()}; }
  uint64_t resident_bytes() const final {
    return params_.held() * params_.chunk_rows() * params_.columns();
  }

  // Each party's own. Fails unless every chunk is one party's.
  std::vector<uint32_t> own_chunks() const;

  std::vector<size_t> combine(std::span<const std::optional<ByteSource>> replies, uint64_t count,
                              uint64_t width, ByteStore& rows) const final;

 private:
  Params params_;
  std::vector<uint32_t> numbers_;
};

// Both XOR into a chunk's selection: the part of a row's unit vector that lies there, and what a
// seed selects there.
void add_unit(const Params& params, uint32_t chunk, uint32_t row, ByteSpan selection);
void add_expansion(ByteView seed, uint32_t chunk, ByteSpan selection);

// A party's selection from its own chunk cancels what the seeds of the parties before it select.
class SeededSharing : public rows::Sharing {
 public:
  SeededSharing(const Scheme& scheme, Secret<uint32_t> wanted);

  Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const final;

 protected:
  // One for each query, end to end. They start as the client's own secrets, and may be replaced
  // before the first share is made.
  ByteSpan seeds_of(size_t party) { return seeds_[own_chunks_[party]]; }

 private:
  Params params_;
  std::vector<uint32_t> own_chunks_;
  Secret<uint32_t> wanted_;
  std::vector<Secret<uint8_t>> seeds_;  // by their party's own chunk
};

}  // namespace blindfetch::chunks
