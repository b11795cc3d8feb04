#include "schemes/api/scheme_server.h"

#include <algorithm>

#include "base/text.h"

namespace blindfetch {

void require_on_offer(std::string_view scheme, const std::function<bool()>& matches) {
  try {
    if (matches()) return;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kVerification) throw;
  }
  fail(ErrorKind::kStale, "these ", scheme, " parameters are not the ones on offer");
}

v1::Offer ServerScheme::offer(const v1::Manifest& manifest, const SchemeOptions& options) const {
  v1::Offer offer;
  offer.set_scheme(std::string(name));
  offer.set_revision(revision);
  offer.set_parameters(propose(manifest, options));
  return offer;
}

std::span<const ServerScheme> server_schemes() {
  static const std::vector<ServerScheme> kAll{
#define BLINDFETCH_SCHEME(name, folder) name::server_scheme(),
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME
  };
  return kAll;
}

std::vector<std::string_view> scheme_names() {
  std::vector<std::string_view> names;
  for (const ServerScheme& scheme : server_schemes()) names.push_back(scheme.name);
  return names;
}

const ServerScheme& server_scheme_named(std::string_view name) {
  for (const ServerScheme& scheme : server_schemes()) {
    if (scheme.name == name) return scheme;
  }
  fail(ErrorKind::kInput, "unknown scheme ", quote(name), "; choose from ", join(scheme_names()));
}

std::vector<ServerScheme> named_schemes(const std::vector<std::string>& names,
                                        const SchemeOptions& options) {
  std::vector<ServerScheme> schemes;
  for (const std::string& name : names) {
    if (std::ranges::count(schemes, name, &ServerScheme::name) == 0) {
      schemes.push_back(server_scheme_named(name));
    }
  }
  const auto require_taker = [&](bool given, std::string_view flags,
                                 const std::vector<std::string_view>& takers) {
    if (!given || names.empty() || std::ranges::find_first_of(names, takers) != names.end()) return;
    if (takers.size() == 1)
      fail(ErrorKind::kInput, flags, " to ", takers[0], "; name it in --scheme");
    fail(ErrorKind::kInput, flags, " to ", join(std::span(takers).first(takers.size() - 1)),
         " and ", takers.back(), "; name one of them in --scheme");
  };
  require_taker(options.dynamic || options.plaintext_bits != 0,
                "--dynamic and --plaintext-bits apply", {"xpir", "seal"});
  require_taker(options.dimensions != 0, "--dimensions applies", {"xpir", "seal", "paillier"});
  require_taker(options.aggregation != 0, "--aggregation applies",
                {"xpir", "seal", "fold", "paillier", "dj"});
  require_taker(options.depth.has_value(), "--depth applies", {"fold"});
  require_taker(options.children != 0 || options.subtrees != 0, "--children and --subtrees apply",
                {"dj"});
  require_taker(options.field.has_value(), "--field applies", {"goldberg"});
  std::vector<std::string_view> of_parties = scheme_names();
  std::erase_if(of_parties, [](auto name) { return !server_scheme_named(name).several_parties; });
  require_taker(options.party != 0, "--party applies", of_parties);
  require_taker(options.outer || options.inner || options.block_bytes,
                "--outer, --inner and --block-size apply", {"hybrid"});
  const std::string_view hybrid =
      options.outer.value_or("cip") == "cip" ? "hybrid" : "hybrid over cip";
  require_taker(options.held_chunks != 0, "--chunks applies", {"cip", "raid", hybrid});
  require_taker(options.pool.has_value(), "--pool applies", {"cip", hybrid});
  return schemes;
}

}  // namespace blindfetch
