// The element-wise steps of Device, for Thrust, and for a CPU where it has no vector loop.
#pragma once

#include <cstdint>

#include "kernels/modular.h"
#include "kernels/ring.h"
#include "kernels/views.h"

namespace blindfetch::elementwise {

// A step on polynomials is called with a row, a column and a coefficient's index.

// Computes one coefficient's quotients for Device::make_factors. Like every step on polynomials, it
// is called with a row, a column and a coefficient's index.
struct MakeFactors {
  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t column, size_t index) const {
    uint32_t* value = polys.at(row, column) + index;
    for (size_t prime = 0; prime < ring.prime_count; ++prime, value += ring.degree()) {
      value[ring.poly_words()] = ring.primes[prime].quotient_of(*value);
    }
  }

  RingView ring;
  Polys polys;
};

// Computes one coefficient of Device::switch_modulus.
struct SwitchModulus {
  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t column, size_t index) const {
    uint64_t sum = uint64_t{1} << (63 - bits);
    for (size_t p = 0; p < ring.prime_count; ++p) {
      sum += from.at(row, column)[(p * ring.degree()) + index] * ring.primes[p].fraction;
    }
    to.at(row, column)[index] = static_cast<uint32_t>(sum >> (64 - bits) << (32 - bits));
  }

  RingView ring;
  Polys to;
  Polys from;
  uint32_t bits;
};

// Computes one coefficient of Device::round_to_digit. Its constructor throws a kInput Error unless
// the ring has two primes.
class RoundToDigit {
 public:
  RoundToDigit(const RingView& ring, const Polys& polys, uint64_t gadget)
      : pair_(prime_pair(ring)),
        degree_(ring.degree()),
        polys_(polys),
        gadget_(Divisor::of(gadget)),
        lift_((pair_.modulus() / gadget) + 1) {}

  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t column, size_t index) const {
    uint32_t* residues = polys_.at(row, column) + index;
    // Adding lift_ gadgets makes the dividend positive.
    const uint64_t lifted = static_cast<uint64_t>(pair_.centred(residues[0], residues[degree_])) +
                            (lift_ * gadget_.value) + (gadget_.value / 2);
    const auto digit = static_cast<int32_t>(gadget_.divide(lifted) - lift_);
    residues[0] = residue_of(digit, pair_.first);
    residues[degree_] = residue_of(digit, pair_.second);
  }

 private:
  PrimePair pair_;
  size_t degree_;
  Polys polys_;
  Divisor gadget_;
  uint64_t lift_;
};

// Computes one item of Device::add_rows. It is called with a row and the item's index.
struct AddRows {
  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t index) const {
    const uint64_t a = sum.first.data == nullptr ? 0 : sum.first[row][index];
    const uint64_t b = sum.second[row][index];
    if (sum.kind == RowSum::Kind::kXor) {
      sum.to[row][index] = a ^ b;
    } else if (sum.kind == RowSum::Kind::kInteger) {
      sum.to[row][index] = sum.subtract ? a - b : a + b;
    } else {
      const uint64_t moduli = sum.modulus * 0x100000001U;
      const uint64_t both = a + (sum.subtract ? moduli - b : b);
      sum.to[row][index] =
          reduce_once(static_cast<uint32_t>(both), sum.modulus) |
          (uint64_t{reduce_once(static_cast<uint32_t>(both >> 32U), sum.modulus)} << 32U);
    }
  }

  RowSum sum;
};

// A step on bit fields is called with a row and a group of eight fields, which fill whole bytes.

inline constexpr size_t kFieldsInGroup = 8;

// Packs one group of fields for Device::pack.
struct Pack {
  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t group) const {
    const uint64_t half = (uint64_t{1} << fields.shift) / 2;
    const uint64_t mask = (uint64_t{1} << fields.bits) - 1;
    uint8_t* next = to[row] + (group * fields.bits);
    uint64_t pending = 0;
    uint32_t held = 0;
    const size_t first = group * kFieldsInGroup;
    for (size_t i = first; i < first + kFieldsInGroup && i < fields.count; ++i) {
      pending |= (((from[row][i] + half) >> fields.shift) & mask) << held;
      for (held += fields.bits; held >= 8; held -= 8, pending >>= 8U) {
        *next++ = static_cast<uint8_t>(pending);
      }
    }
    if (held != 0) *next = static_cast<uint8_t>(pending);
  }

  BitFields fields;
  Rows<uint8_t> to;
  Rows<const uint32_t> from;
};

// Unpacks one group of fields for Device::unpack.
struct Unpack {
  BLINDFETCH_ANYWHERE void operator()(size_t row, size_t group) const {
    const uint64_t mask = (uint64_t{1} << fields.bits) - 1;
    const uint8_t* next = from[row] + (group * fields.bits);
    uint64_t pending = 0;
    uint32_t held = 0;
    const size_t first = group * kFieldsInGroup;
    for (size_t i = first; i < first + kFieldsInGroup && i < fields.count; ++i) {
      for (; held < fields.bits; held += 8) pending |= uint64_t{*next++} << held;
      const auto word = static_cast<uint32_t>((pending & mask) << fields.shift);
      to[row][i] = word >= fields.modulus ? word - fields.modulus : word;
      pending >>= fields.bits;
      held -= fields.bits;
    }
  }

  BitFields fields;
  Rows<uint32_t> to;
  Rows<const uint8_t> from;
};

// Splits one coefficient of each of four polynomials, `stride` words apart, into signed bytes for
// Device::write_planes. planes[p] holds their four bytes p, which go to four consecutive rows.
struct PlaneQuad {
  BLINDFETCH_ANYWHERE PlaneQuad(const PrimePair& pair, size_t degree, const uint32_t* residues,
                                ptrdiff_t stride) {
    for (uint32_t i = 0; i < 4; ++i, residues += stride) {
      const int64_t value = pair.centred(residues[0], residues[degree]);
      fits &= value >= kLeastInSignedBytes && value <= kMostInSignedBytes;
      const uint32_t bytes = signed_bytes(static_cast<uint32_t>(value));
      for (uint32_t p = 0; p < 4; ++p) planes[p] |= ((bytes >> (8 * p)) & 0xFFU) << (8 * i);
    }
  }

  uint32_t planes[4] = {};
  bool fits = true;  // whether four signed bytes can hold each of the coefficients
};

}  // namespace blindfetch::elementwise
