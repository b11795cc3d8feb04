#include "schemes/rlwe/hypercube/client.h"

#include "schemes/rlwe/xpir/params.h"

namespace blindfetch::xpir {
namespace {

// Every query has a secret of its own.
class QueryGenerator final : public hypercube::QueryGenerator {
 public:
  QueryGenerator(const hypercube::Params& /*params*/, const rlwe::Cipher& cipher)
      : cipher_(cipher) {}

  rlwe::SecretKey ask(const Secret<uint64_t>& message, Bytes& query) const override {
    rlwe::SecretKey key = cipher_.make_key();
    for (const uint64_t constant : message) cipher_.encrypt(key, {constant}, query);
    return key;
  }

 private:
  const rlwe::Cipher& cipher_;
};

}  // namespace

ClientScheme client_scheme() { return hypercube::client_scheme_of<kVariant, QueryGenerator>(); }

}  // namespace blindfetch::xpir
