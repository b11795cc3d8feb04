// The `lwe` scheme's constants, its shape for one database, and its noise bound.
// docs/how-it-works/lwe.md describes the scheme.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/ring.h"
#include "proto/manifest.h"
#include "proto/sha256.h"
#include "schemes/api/cost_model.h"

namespace blindfetch::lwe {

inline constexpr std::string_view kName = "lwe";
inline constexpr uint32_t kRevision = 1;
inline constexpr uint32_t kSecurity = 128;

inline constexpr size_t kDegree = 2048;
inline constexpr std::array<uint32_t, 2> kPrimes{33550337, 33538049};
inline constexpr size_t kPolyWords = kPrimes.size() * kDegree;
inline constexpr uint64_t kModulus = uint64_t{kPrimes[0]} * kPrimes[1];
inline constexpr uint64_t kMessageScale = kModulus / 256;
inline constexpr uint64_t kGadget = kModulus >> 23U;

// X -> X^5 and X -> X^-1 generate all the ring's automorphisms. A query has a key for each.
inline constexpr uint32_t kRotation = 5;
inline constexpr uint32_t kConjugation = (2 * kDegree) - 1;

inline constexpr uint32_t kResidueBits = 25;
inline constexpr uint32_t kReplyBits = 11;
inline constexpr uint32_t kMaskBits = 18;
inline constexpr size_t kPackingRows = 4 * kDegree;
inline constexpr uint64_t kMaxRows = uint64_t{1} << 28U;

// A query is its two keys, residue by residue, and then `query_bits` for each row.
constexpr BitFields key_fields(size_t queries) {
  return {queries, 2 * kPolyWords, kResidueBits, 0};
}
inline constexpr size_t kKeyBytes = 2 * kPolyWords * kResidueBits / 8;

constexpr size_t reply_bytes(size_t columns) { return columns * kReplyBits / 8; }
constexpr size_t mask_bytes(size_t columns) { return columns * kMaskBits / 8; }

const Ring& ring();

// The deviation of a column's noise before the reply is rounded, in units of 2^-32, for bytes of
// root mean square `byte_rms`. The defaults hold for the worst contents.
double noise_deviation(uint64_t rows, uint32_t query_bits, double byte_rms = 128,
                       double packing_noise = 400000);

class Params {
 public:
  // The cheapest shape for a database. Fails where none can meet the failure bound.
  static Params choose(const v1::Manifest& manifest, const CostModel* cost_model = nullptr,
                       uint64_t most_bytes = UINT64_MAX);
  // A server's proposal. Fails with kVerification unless it is secure and decodes correctly.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // With `query_bits` of zero, takes the fewest that meet the bound.
  Params(const v1::Manifest& manifest, uint64_t columns, uint32_t query_bits = 0);

  std::string serialize() const;
  // The source of the public polynomials: a hash of the database's version and these parameters.
  Digest seed() const;

  uint64_t rows() const { return rows_; }
  uint64_t columns() const { return columns_; }
  uint64_t blocks() const { return divide_up(rows_, kDegree); }
  uint32_t query_bits() const { return query_bits_; }
  // Rows hold whole slots, or pieces of one: a run is the bytes that start a new row.
  uint64_t run_bytes() const { return run_bytes_; }
  uint64_t rows_per_run() const { return divide_up(run_bytes_, columns_); }

  // A look-up asks for this many consecutive rows, wherever its slots lie.
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }
  // A look-up's queries travel in messages of up to this many, which share a pass.
  size_t queries_per_message() const;
  // The messages that a client may have unanswered.
  size_t window() const;

  BitFields selection_fields(size_t queries) const {
    return BitFields::top(queries, rows_, query_bits_);
  }
  size_t query_bytes() const { return kKeyBytes + selection_fields(1).row_bytes(); }

  Estimate estimate(size_t lookups) const;

 private:
  std::string version_;
  uint64_t columns_;
  uint64_t run_bytes_;
  uint64_t rows_;
  uint64_t rows_per_lookup_;
  uint32_t query_bits_;
};

// In NTT form: one for each block of kDegree rows, then the rotation key's and the conjugation
// key's. `stride` words apart.
std::vector<uint32_t> public_polynomials(const Params& params, size_t stride);

}  // namespace blindfetch::lwe
