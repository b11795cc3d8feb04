// The ring product with IFMA, which multiplies and adds in one instruction where a product fits
// 52 bits.
#include "kernels/cpu/avx512_vector.h"
#include "kernels/cpu/vector_sums.h"

namespace blindfetch::cpu {
namespace {

struct FusedTerms {
  using Vector = Avx512::Vector;
  using Wide = Avx512::Wide;

  // The instruction reads 52 bits of a lane, so the upper word must be clear.
  static Vector even(const uint32_t* from) { return Vector(Wide(Avx512::load(from)) & UINT32_MAX); }
  static Vector odd(const uint32_t* from) { return Vector(Wide(Avx512::load(from)) >> 32U); }
  static Wide add(Wide sum, Vector x, Vector y) {
    return Wide(_mm512_madd52lo_epu64(Vector(sum), x, y));
  }
};

}  // namespace

void ifma_ring_product(const RingBand& band) {
  if (band.prime < 1U << 26U) {
    VectorSums<Avx512, FusedTerms>::ring_product(band);
  } else {
    avx512_kernels().ring_product(band);
  }
}

}  // namespace blindfetch::cpu
