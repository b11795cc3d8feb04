#include "crypto/damgard_jurik/montgomery.h"

#include <algorithm>

namespace blindfetch::damgard_jurik {
namespace {

static_assert(GMP_NUMB_BITS == 64);

// From this many limbs, two of GMP's subquadratic products beat reducing one limb at a time.
constexpr size_t kLongModulus = 192;

Limbs limbs_of(const Integer& value, size_t size) {
  Limbs limbs(size);
  std::copy_n(mpz_limbs_read(value.get_mpz_t()), mpz_size(value.get_mpz_t()), limbs.begin());
  return limbs;
}

}  // namespace

Montgomery::Montgomery(const Integer& modulus)
    : whole_modulus_(modulus), modulus_(limbs_of(modulus, mpz_size(modulus.get_mpz_t()))) {
  const Integer radix = Integer(1) << (64 * size());
  Integer inverse;
  mpz_invert(inverse.get_mpz_t(), modulus.get_mpz_t(), radix.get_mpz_t());
  negated_inverse_ = limbs_of(radix - inverse, size());
}

Limbs Montgomery::enter(const Integer& value) const {
  return limbs_of(reduced(value << (64 * size()), whole_modulus_), size());
}

Integer Montgomery::leave(const mp_limb_t* residue) const {
  Limbs scratch = make_scratch();
  std::copy_n(residue, size(), scratch.begin());
  Limbs plain(size());
  reduce(plain.data(), scratch);
  return reduced(read_integer(bytes_of(plain)), whole_modulus_);
}

void Montgomery::multiply(mp_limb_t* to, const mp_limb_t* first, const mp_limb_t* second,
                          Limbs& scratch) const {
  const auto count = static_cast<mp_size_t>(size());
  if (first == second) {
    mpn_sqr(scratch.data(), first, count);
  } else {
    mpn_mul_n(scratch.data(), first, second, count);
  }
  reduce(to, scratch);
}

// Adds the multiple of the modulus that clears the low half. The result fits its limbs, and may be
// past the modulus.
void Montgomery::reduce(mp_limb_t* to, Limbs& scratch) const {
  const auto count = static_cast<mp_size_t>(size());
  mp_limb_t* product = scratch.data();
  mp_limb_t carry = 0;
  if (size() < kLongModulus) {
    // Each limb that is cleared keeps the carry that belongs `count` places above it.
    for (mp_limb_t* limb = product; limb < product + count; ++limb) {
      *limb = mpn_addmul_1(limb, modulus_.data(), count, *limb * negated_inverse_[0]);
    }
    carry = mpn_add_n(to, product + count, product, count);
  } else {
    mp_limb_t* quotient = product + (2 * count);
    mp_limb_t* multiple = product + (4 * count);
    mpn_mul_n(quotient, product, negated_inverse_.data(), count);
    mpn_mul_n(multiple, quotient, modulus_.data(), count);
    carry = mpn_add_n(product, product, multiple, 2 * count);
    std::copy_n(product + count, count, to);
  }
  if (carry != 0) mpn_sub_n(to, to, modulus_.data(), count);
}

std::function<void()> trial_products(uint32_t modulus_bits, size_t count) {
  const Integer modulus = power((Integer(1) << modulus_bits) / 3, 2);
  const Montgomery ring(modulus);
  const Limbs factor = ring.enter(modulus / 7);
  return [=, product = factor, scratch = ring.make_scratch()]() mutable {
    for (size_t i = 0; i < count; ++i)
      ring.multiply(product.data(), product.data(), factor.data(), scratch);
  };
}

}  // namespace blindfetch::damgard_jurik
