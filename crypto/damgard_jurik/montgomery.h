// Products mod one odd number, on GMP's limbs, with no division. For public values only.
#pragma once

#include <functional>
#include <vector>

#include "crypto/damgard_jurik/public_key.h"

namespace blindfetch::damgard_jurik {

using Limbs = std::vector<mp_limb_t>;

// A residue is `size()` limbs, and stands for itself over 2^(64 * size()).
class Montgomery {
 public:
  explicit Montgomery(const Integer& modulus);

  size_t size() const { return modulus_.size(); }
  Limbs make_scratch() const { return Limbs(6 * size()); }

  Limbs enter(const Integer& value) const;
  Integer leave(const mp_limb_t* residue) const;
  // `to` may be either factor.
  void multiply(mp_limb_t* to, const mp_limb_t* first, const mp_limb_t* second,
                Limbs& scratch) const;

 private:
  void reduce(mp_limb_t* to, Limbs& scratch) const;

  Integer whole_modulus_;
  Limbs modulus_;
  Limbs negated_inverse_;
};

// For timing: each call makes `count` products mod the square of a number of this many bits.
std::function<void()> trial_products(uint32_t modulus_bits, size_t count);

}  // namespace blindfetch::damgard_jurik
