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

// Returns how the keys of this many queries are packed. A query is its two keys, residue by
// residue, and then `query_bits` for each row.
constexpr BitFields key_fields(size_t queries) {
  return {queries, 2 * kPolyWords, kResidueBits, 0};
}
inline constexpr size_t kKeyBytes = 2 * kPolyWords * kResidueBits / 8;

// These return the bytes of one reply and of the mask, for this many columns. A reply is half of
// each ciphertext. The other half, the mask, is the same for every query and is sent once a stream.
constexpr size_t reply_bytes(size_t columns) { return columns * kReplyBits / 8; }
constexpr size_t mask_bytes(size_t columns) { return columns * kMaskBits / 8; }

// Returns the ring of kDegree and kPrimes.
const Ring& ring();

// Returns the standard deviation of a column's noise before the reply is rounded, in units of
// 2^-32, for bytes of root mean square `byte_rms`. The defaults hold for the worst contents.
double noise_deviation(uint64_t rows, uint32_t query_bits, double byte_rms = 128,
                       double packing_noise = 400000);

// One database as a matrix of bytes, of which a query fetches one row.
class Params {
 public:
  // Returns the cheapest shape, under `cost_model` or else on a 100 Mbit/s link. It prepares at
  // most `most_bytes` if any shape does. Throws kInput if none can meet the failure bound.
  static Params choose(const v1::Manifest& manifest, const CostModel* cost_model = nullptr,
                       uint64_t most_bytes = UINT64_MAX);

  // Reads the parameters of an offer. Throws kVerification unless they are secure and decode
  // correctly.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // Derives the shape for `columns`, a multiple of kDegree. If `query_bits` is zero, it takes the
  // fewest that meet the failure bound.
  Params(const v1::Manifest& manifest, uint64_t columns, uint32_t query_bits = 0);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // Returns the seed of the public polynomials: a hash of the database's version and these
  // parameters.
  Digest seed() const;

  // These return the rows, the bytes in each, and the number of blocks of kDegree rows.
  uint64_t rows() const { return rows_; }
  uint64_t columns() const { return columns_; }
  uint64_t blocks() const { return divide_up(rows_, kDegree); }

  // Returns the bits that a query has for each row.
  uint32_t query_bits() const { return query_bits_; }

  // These return the bytes of a run, and the rows that it takes. A run is as many whole slots as
  // fit in a row, or one slot if it is longer than that. Each run starts a new row.
  uint64_t run_bytes() const { return run_bytes_; }
  uint64_t rows_per_run() const { return divide_up(run_bytes_, columns_); }

  // Returns how many consecutive rows a look-up asks for, wherever its slots lie.
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }

  // Returns the most queries of a look-up that travel in one message, and so share a scan.
  size_t queries_per_message() const;

  // Returns how many messages a client may have unanswered.
  size_t window() const;

  // Returns how the selection words of this many queries, one for each row, are packed.
  BitFields selection_fields(size_t queries) const {
    return BitFields::top(queries, rows_, query_bits_);
  }

  // Returns the bytes of one query, with its keys.
  size_t query_bytes() const { return kKeyBytes + selection_fields(1).row_bytes(); }

  // Returns what SchemeClient::estimate does.
  Estimate estimate(size_t lookups) const;

 private:
  std::string version_;
  uint64_t columns_;
  uint64_t run_bytes_;
  uint64_t rows_;
  uint64_t rows_per_lookup_;
  uint32_t query_bits_;
};

// Returns the uniform polynomials that both sides derive from the seed, in NTT form and `stride`
// words apart: one for each block of rows, then the rotation key's and the conjugation key's.
std::vector<uint32_t> public_polynomials(const Params& params, size_t stride);

}  // namespace blindfetch::lwe
