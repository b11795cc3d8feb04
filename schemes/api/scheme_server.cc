#include "schemes/api/scheme_server.h"

#include <algorithm>

#include "base/text.h"

namespace blindfetch {
namespace {

std::vector<std::string_view> names_where(const std::function<bool(const ServerScheme&)>& test) {
  std::vector<std::string_view> names;
  for (const ServerScheme& scheme : server_schemes()) {
    if (test(scheme)) names.push_back(scheme.name);
  }
  return names;
}

void require_taker(const std::vector<std::string>& named, std::string_view flag,
                   const std::vector<std::string_view>& takers) {
  if (named.empty() || std::ranges::find_first_of(named, takers) != named.end()) return;
  if (takers.size() == 1) {
    fail(ErrorKind::kInput, flag, " applies to ", takers[0], "; name it in --scheme");
  }
  fail(ErrorKind::kInput, flag, " applies to ", join(std::span(takers).first(takers.size() - 1)),
       " and ", takers.back(), "; name one of them in --scheme");
}

}  // namespace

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

bool ServerScheme::takes(const SchemeOption& option, const SchemeOptions& given) const {
  return std::ranges::count(options(given), &option) > 0;
}

std::vector<std::string_view> scheme_names() {
  return names_where([](const ServerScheme& /*scheme*/) { return true; });
}

OptionList all_scheme_options() {
  OptionList all;
  for (const ServerScheme& scheme : server_schemes()) {
    for (const SchemeOption* option : scheme.options({})) {
      if (std::ranges::count(all, option) == 0) all.push_back(option);
    }
  }
  return all;
}

std::vector<std::string_view> schemes_taking(const SchemeOption& option,
                                             const SchemeOptions& given) {
  return names_where([&](const ServerScheme& scheme) { return scheme.takes(option, given); });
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
  if (options.dynamic)
    require_taker(names, "--dynamic", names_where(&ServerScheme::can_be_dynamic));
  if (options.party != 0)
    require_taker(names, "--party", names_where(&ServerScheme::several_parties));
  for (const SchemeOption* option : all_scheme_options()) {
    if (options.has(*option)) require_taker(names, option->flag, schemes_taking(*option, options));
  }
  return schemes;
}

}  // namespace blindfetch
