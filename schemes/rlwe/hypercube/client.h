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

  // What goes ahead of the queries, or nothing.
  virtual Bytes keys() const { return {}; }

  // Appends a query and returns what decrypts its reply. Selection j is to have the phase
  // message[j], which is the message's scale or zero.
  virtual rlwe::SecretKey ask(const Secret<uint64_t>& message, Bytes& query) const = 0;
};

using GeneratorFactory = std::unique_ptr<QueryGenerator> (*)(const Params& params,
                                                             const rlwe::Cipher& cipher);

// The phases that select one element.
Secret<uint64_t> selection_message(const Params& params, uint64_t element);

std::unique_ptr<SchemeClient> make_client(Params params, GeneratorFactory make_generator);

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
