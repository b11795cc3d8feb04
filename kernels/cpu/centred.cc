#include "kernels/cpu/centred.h"

#include <atomic>
#include <bit>

#include "kernels/centred_limits.h"
#include "kernels/cpu/panels.h"

namespace blindfetch::cpu {
namespace {

TwoPrimes two_primes(const RingView& ring) {
  const PrimePair& pair = prime_pair(ring);
  return {ring.degree(), pair.first, pair.second, pair.cover, pair.inverse, pair.inverse_quotient};
}

Gadget gadget_of(uint64_t value, uint64_t modulus) {
  const uint64_t lift = (modulus / value) + 1;
  const auto dropped =
      static_cast<uint32_t>(std::bit_width((((lift + 1) * value) + (modulus / 2)) >> 32U));
  const auto bits = 31 + static_cast<uint32_t>(std::bit_width(value - 1));
  return {value, lift, dropped, static_cast<uint32_t>((Uint128{1} << bits) / value),
          bits - dropped};
}

}  // namespace

void round_to_digit(Workers& workers, const RingView& ring, const Polys& polys, uint64_t gadget) {
  require_digits_fit(ring, gadget);
  const TwoPrimes primes = two_primes(ring);
  const Gadget divisor = gadget_of(gadget, ring.pair.modulus());
  workers.for_each_poly(polys, [&](size_t row, size_t column, Scratch& /*scratch*/) {
    workers.isa().round_to_digit(primes, polys.at(row, column), divisor);
  });
}

bool write_planes(Workers& workers, const RingView& ring, ByteMatrix& matrix, size_t first_column,
                  const Polys& polys) {
  require_planes_aligned(first_column, polys);
  const Panels panels(matrix);
  const TwoPrimes primes = two_primes(ring);
  const size_t quads = polys.columns / 4;
  std::atomic<bool> all_fit = true;
  workers.for_each(polys.rows * quads, 8, [&](size_t index, Scratch& /*scratch*/) {
    const size_t group = index / quads;
    const size_t row = index % quads * 4;
    for (size_t k = 0; k < ring.degree(); k += kPanelColumns) {
      uint32_t* to = panels.quad(row, first_column + (group * ring.degree()) + k);
      if (!workers.isa().write_planes(primes, to, quads * kPanelColumns, polys.at(group, row) + k,
                                      polys.column_stride))
        all_fit = false;
    }
  });
  return all_fit;
}

}  // namespace blindfetch::cpu
