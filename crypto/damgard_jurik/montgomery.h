// Products mod one odd number, on GMP's limbs, with no division. For public values only.
#pragma once

#include <functional>
#include <vector>

#include "crypto/damgard_jurik/public_key.h"

namespace blindfetch::damgard_jurik {

// A number as GMP's 64-bit words, least significant first.
using Limbs = std::vector<mp_limb_t>;

// Arithmetic in Montgomery form. A residue is `size()` limbs, and stands for itself divided by
// 2^(64 * size()).
class Montgomery {
 public:
  // Takes the modulus, which must be odd.
  explicit Montgomery(const Integer& modulus);

  // Returns the number of limbs in a residue.
  size_t size() const { return modulus_.size(); }

  // Returns working memory for `multiply`. Each thread needs its own.
  Limbs make_scratch() const { return Limbs(6 * size()); }

  // Returns the residue that stands for `value`.
  Limbs enter(const Integer& value) const;

  // Returns the number in [0, modulus) that a residue stands for.
  Integer leave(const mp_limb_t* residue) const;

  // Writes the product of two residues to `to`, which may be either of them.
  void multiply(mp_limb_t* to, const mp_limb_t* first, const mp_limb_t* second,
                Limbs& scratch) const;

 private:
  void reduce(mp_limb_t* to, Limbs& scratch) const;

  Integer whole_modulus_;
  Limbs modulus_;
  Limbs negated_inverse_;
};

// Returns a function to time, each call of which makes `count` products mod the square of a number
// of about `modulus_bits` bits.
std::function<void()> trial_products(uint32_t modulus_bits, size_t count);

}  // namespace blindfetch::damgard_jurik
