#include "schemes/rlwe/hypercube/client.h"

#include "schemes/rlwe/seal/params.h"

namespace blindfetch::seal {
namespace {

// One secret serves the stream, as its keys do.
class QueryGenerator final : public hypercube::QueryGenerator {
 public:
  QueryGenerator(const hypercube::Params& params, const rlwe::Cipher& cipher)
      : cipher_(cipher),
        tree_(params),
        modulus_(params.rlwe_params().modulus()),
        key_(cipher.make_key()) {}

  Bytes keys() const override {
    Bytes keys;
    for (const uint32_t exponent : tree_.exponents) {
      cipher_.write_substitution_key(key_, exponent, keys);
    }
    return keys;
  }

  rlwe::SecretKey ask(const Secret<uint64_t>& message, Bytes& query) const override {
    for (size_t first = 0; first < tree_.ciphertexts; ++first) {
      Secret<uint64_t> coefficients;
      for (size_t j = first; j < message.size(); j += tree_.ciphertexts) {
        coefficients.push_back(halved(message[j], tree_.doublings(j)));
      }
      cipher_.encrypt(key_, coefficients, query);
    }
    return key_;
  }

 private:
  // Mod the modulus, which is odd. This undoes the expansion's doubling at no cost in noise.
  uint64_t halved(uint64_t value, size_t times) const {
    for (; times > 0; --times) value = (value + (modulus_ & (0 - (value & 1U)))) / 2;
    return value;
  }

  const rlwe::Cipher& cipher_;
  Tree tree_;
  uint64_t modulus_;
  rlwe::SecretKey key_;
};

}  // namespace

ClientScheme client_scheme() { return hypercube::client_scheme_of<kVariant, QueryGenerator>(); }

}  // namespace blindfetch::seal
