// The client's side of the XOR schemes: the parties' selections add up to a unit vector, and so
// their replies to its row.
#pragma once

#include "schemes/multiserver/chunks/params.h"
#include "schemes/multiserver/rows/client.h"

namespace blindfetch::chunks {

// The base of the three XOR schemes, which leaves them `share` to define. It needs every party's
// reply.
class Scheme : public rows::Scheme {
 public:
  // Checks the parameters against the threat model. Throws kInput for a ramp or the wrong number of
  // parties, kNotFound if `threshold` parties together could learn the key, and kVerification if
  // the queries would be past a client's limits.
  Scheme(const Params& params, const ThreatModel& threat_model);

  const Params& params() const { return params_; }
  Work scan() const override { return {Unit::kXorScan, resident_bytes()}; }
  uint64_t resident_bytes() const final {
    return params_.held() * params_.chunk_rows() * params_.columns();
  }

  // Returns the index of each party's own chunk. Throws kVerification unless the parties' numbers
  // give every chunk to exactly one.
  std::vector<uint32_t> own_chunks() const;

  std::vector<size_t> combine(std::span<const std::optional<ByteSource>> replies, uint64_t count,
                              uint64_t width, ByteStore& rows) const final;

 private:
  Params params_;
  std::vector<uint32_t> numbers_;
};

// Flips the bit of `row` in the selection of `chunk`, if the row lies in that chunk.
void add_unit(const Params& params, uint32_t chunk, uint32_t row, ByteSpan selection);

// XORs into `selection` the bits that `seed` selects from `chunk`.
void add_expansion(ByteView seed, uint32_t chunk, ByteSpan selection);

// The sharing of `raid` and `cip`. Each party has a seed that selects from the other chunks that it
// holds. The selection that it is sent for its own chunk cancels what other parties' seeds select
// there, and leaves only the wanted row.
class SeededSharing : public rows::Sharing {
 public:
  // Draws a seed for each party and each of the `wanted` rows.
  SeededSharing(const Scheme& scheme, Secret<uint32_t> wanted);

  Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const final;

 protected:
  // Returns a party's seeds, one for each query, end to end. The caller may overwrite them before
  // the first share is made.
  ByteSpan seeds_of(size_t party) { return seeds_[own_chunks_[party]]; }

 private:
  Params params_;
  std::vector<uint32_t> own_chunks_;
  Secret<uint32_t> wanted_;
  std::vector<Secret<uint8_t>> seeds_;  // by their party's own chunk
};

}  // namespace blindfetch::chunks
