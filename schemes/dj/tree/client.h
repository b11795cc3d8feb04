// The client half of a tree scheme.
#pragma once

#include "crypto/damgard_jurik/private_key.h"
#include "schemes/api/scheme_client.h"
#include "schemes/dj/tree/params.h"

namespace blindfetch::tree {

// Returns the query for one leaf: at each level, an encrypted bit for every child but the first.
Bytes make_query(const Params& params, const damgard_jurik::PrivateKey& key, uint64_t leaf);

// Decrypts the root of one tree, level by level, and writes the leaf's part to `plaintext`. Any
// bytes give some plaintext, so a bad reply does not fail here.
void open_root(const Params& params, const damgard_jurik::PrivateKey& key, ByteView root,
               ByteSpan plaintext);

// Returns the client. Refuses a modulus under 128-bit security, unless `least_security` is zero.
std::unique_ptr<SchemeClient> make_client(Params params, const ThreatModel& threat_model);

// Returns the client's registry entry for one variant.
template <const Variant& Scheme>
ClientScheme client_scheme_of() {
  return {.name = Scheme.name,
          .revision = Scheme.revision,
          .make =
              [](const v1::Manifest& manifest, std::string_view parameters,
                 const ThreatModel& threat_model) {
                return make_client(Params::parse(Scheme, manifest, parameters), threat_model);
              },
          .assumption = "if composite residuosity is hard",
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                return Params::choose(Scheme, manifest, options).serialize();
              },
          .must_be_named = true};
}

}  // namespace blindfetch::tree
