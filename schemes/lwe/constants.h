// What the `lwe` scheme fixes for every database: its ring, and the formats of its messages.
// docs/how-it-works/lwe.md describes the scheme.
#pragma once

#include <array>
#include <string_view>

#include "kernels/ring.h"

namespace blindfetch::lwe {

inline constexpr std::string_view kName = "lwe";
inline constexpr uint32_t kRevision = 2;
inline constexpr uint32_t kSecurity = 128;

// A group is kDegree columns of the matrix, which are packed into one ciphertext.
inline constexpr size_t kDegree = 2048;
inline constexpr std::array<uint32_t, 2> kPrimes{33550337, 33538049};
inline constexpr size_t kPolyWords = kPrimes.size() * kDegree;
inline constexpr uint64_t kModulus = uint64_t{kPrimes[0]} * kPrimes[1];
inline constexpr uint64_t kMessageScale = kModulus / 256;
inline constexpr uint64_t kGadget = kModulus >> 23U;

// The words of a factor: a polynomial in NTT form, and then the quotients that speed its products.
inline constexpr size_t kFactorWords = 2 * kPolyWords;

// X -> X^5 and X -> X^-1 generate all the ring's automorphisms. A query has a key for each.
inline constexpr uint32_t kRotation = 5;
inline constexpr uint32_t kConjugation = (2 * kDegree) - 1;

inline constexpr uint32_t kResidueBits = 25;
inline constexpr uint32_t kReplyBits = 11;
inline constexpr uint32_t kMaskBits = 18;
inline constexpr size_t kPackingRows = 4 * kDegree;
inline constexpr uint64_t kMaxRows = uint64_t{1} << 28U;
inline constexpr uint64_t kMaxColumns = uint64_t{1} << 24U;
inline constexpr uint64_t kBucketColumnUnit = 64;

// Returns how the two keys of this many queries with no levels are packed: residue by residue.
constexpr BitFields key_fields(size_t queries) {
  return {queries, 2 * kPolyWords, kResidueBits, 0};
}
inline constexpr size_t kKeyBytes = 2 * kPolyWords * kResidueBits / 8;

// The format of a polynomial whose coefficients, as numbers below the modulus, are rounded to the
// top `bits` of their 50 bits. The high 25 bits of all of them come first, and then the rest.
struct RoundedFormat {
  // These return how the two parts of this many polynomials are packed.
  static constexpr BitFields high(size_t polys) { return {polys, kDegree, kResidueBits, 0}; }
  constexpr BitFields low(size_t polys) const {
    return {polys, kDegree, bits - kResidueBits, dropped_bits()};
  }

  static constexpr size_t high_bytes() { return kDegree / 8 * kResidueBits; }
  constexpr size_t bytes() const { return kDegree / 8 * bits; }
  constexpr uint32_t dropped_bits() const { return (2 * kResidueBits) - bits; }

  uint32_t bits;
};

// A query with levels has its rotation key and its conjugation key in these formats.
inline constexpr std::array<RoundedFormat, 2> kRoundedKeys{{{47}, {41}}};
inline constexpr size_t kRoundedKeyBytes = kRoundedKeys[0].bytes() + kRoundedKeys[1].bytes();

// For each level it has a key that a gate multiplies by the digit of a mask, and one for the digit
// of a body.
inline constexpr std::array<RoundedFormat, 2> kLevelKeys{{{37}, {33}}};
inline constexpr size_t kLevelBytes = kLevelKeys[0].bytes() + kLevelKeys[1].bytes();

// The digit of a coefficient x is x * base / kModulus, rounded. A database's contents can make the
// masks differ by the same amount at every level. Under one base their rounding errors would then
// be equal, and add up; under these they are uncorrelated.
constexpr uint32_t mask_base(size_t level) {
  return static_cast<uint32_t>((1U << 19U) - 1 - (2 * level));
}
inline constexpr uint32_t kBodyBase = 1U << 15U;

// These return the bytes of the bodies and of the masks, for this many columns. With no levels the
// masks are the same for every query, and are sent once a stream.
constexpr size_t body_bytes(size_t columns) { return columns * kReplyBits / 8; }
constexpr size_t mask_bytes(size_t columns) { return columns * kMaskBits / 8; }

// With levels, a reply has a mask and then a body for each group.
inline constexpr size_t kGroupReplyBytes = mask_bytes(kDegree) + body_bytes(kDegree);

// Returns the ring of kDegree and kPrimes.
inline const Ring& ring() {
  static const Ring kRing(kDegree, kPrimes);
  return kRing;
}

}  // namespace blindfetch::lwe
