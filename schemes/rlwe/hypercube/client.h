// The client half of a hypercube scheme: which bits to set, and how to unwrap the reply.
#pragma once

#include "crypto/rlwe/cipher.h"
#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::hypercube {

// Encrypts the queries of one stream.
class QueryGenerator {
 public:
  virtual ~QueryGenerator() = default;

  // Returns the evaluation keys that go ahead of the queries, or no bytes if there are none.
  virtual Bytes keys() const { return {}; }

  // Appends a query to `query`, and returns the key that decrypts its reply. Once the server has
  // unpacked it, selection j must decrypt to `message[j]` plus noise.
  virtual rlwe::SecretKey ask(const Secret<uint64_t>& message, Bytes& query) const = 0;
};

// Makes the generator of one stream. Both arguments outlive it.
using GeneratorFactory = std::unique_ptr<QueryGenerator> (*)(const Params& params,
                                                             const rlwe::Cipher& cipher);

// Returns a value for each selection bit: the scale of a plaintext where the bit selects `element`,
// and zero elsewhere.
Secret<uint64_t> selection_message(const Params& params, uint64_t element);

// Returns a client that encrypts each batch's queries with a new generator.
std::unique_ptr<SchemeClient> make_client(Params params, GeneratorFactory make_generator);

// Returns the client's registry entry for one variant and its QueryGenerator.
template <const Variant& Scheme, class SchemeGenerator>
ClientScheme client_scheme_of() {
  static constexpr GeneratorFactory kMakeGenerator =
      [](const Params& params, const rlwe::Cipher& cipher) -> std::unique_ptr<QueryGenerator> {
    return std::make_unique<SchemeGenerator>(params, cipher);
  };
  return {.name = Scheme.name,
          .revision = Scheme.revision,
          .make =
              [](const v1::Manifest& manifest, std::string_view parameters,
                 const ThreatModel& /*threat_model*/) {
                return make_client(Params::parse(Scheme, manifest, parameters), kMakeGenerator);
              },
          .assumption = kLattices,
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                return Params::choose(Scheme, manifest, options).serialize();
              }};
}

}  // namespace blindfetch::hypercube
