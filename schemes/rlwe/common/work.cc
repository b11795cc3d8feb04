#include "schemes/rlwe/common/work.h"

namespace blindfetch::rlwe {

using enum Unit;

Work Steps::starting() const { return residues(kTable, (2 * primes_) + 3); }

// A quotient takes about as long as four packed words.
Work Steps::making_secret() const {
  return residues(kError, 1) * 0.5 + residues(kTransform, primes_ + 2) +
         residues(kPack, 5 * (primes_ + 2));
}

Work Steps::encrypting() const {
  return residues(kError, 1) + residues(kUniform, primes_) + residues(kTransform, primes_) +
         residues(kMultiply, primes_) + residues(kPack, 2 * primes_);
}

Work Steps::making_key() const {
  return (wider().encrypting() + residues(kPack, 3)) * primes_ + wider().making_secret();
}

Work Steps::decrypting() const {
  return residues(kTransform, 4) + residues(kMultiply, 2) + residues(kPack, 6);
}

Work Steps::loading() const { return residues(kUniform, primes_) + residues(kPack, primes_); }

Work Steps::loading_key() const {
  return (wider().loading() + residues(kPack, 6 * (primes_ + 1))) * primes_;
}

Work Steps::importing() const { return residues(kTransform, primes_) + residues(kPack, 1); }

Work Steps::multiplying() const { return residues(kMultiply, 2 * primes_); }

Work Steps::dividing() const { return residues(kTransform, 2 * (primes_ + 1)) + multiplying() * 2; }

Work Steps::switching() const {
  return residues(kTransform, primes_ * (primes_ + 2)) + wider().multiplying() * primes_ +
         dividing();
}

Work Steps::substituting() const { return residues(kPack, 2 * primes_) + switching(); }

Work Steps::compacting() const {
  return residues(kTransform, 2 * primes_) + residues(kPack, 2 * (primes_ + 1));
}

}  // namespace blindfetch::rlwe
