#include "schemes/scheme_server.h"

#include "base/text.h"

namespace blindfetch {

v1::Offer ServerScheme::offer(const v1::Manifest& manifest) const {
  v1::Offer offer;
  offer.set_scheme(std::string(name));
  offer.set_revision(revision);
  offer.set_parameters(propose(manifest));
  return offer;
}

std::span<const ServerScheme> server_schemes() {
  static const std::vector<ServerScheme> kAll{
#define BLINDFETCH_SCHEME(name) name::server_scheme(),
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME
  };
  return kAll;
}

const ServerScheme& server_scheme_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ServerScheme& scheme : server_schemes()) {
    if (scheme.name == name) return scheme;
    names.push_back(scheme.name);
  }
  fail(ErrorKind::kInput, "unknown scheme ", quote(name), "; choose from ", join(names));
}

}  // namespace blindfetch
