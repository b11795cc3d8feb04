// The server half of a tree scheme. Its queries take seconds or minutes, so they run outside the
// batcher's scans, a few at a time, on threads of low priority.
#pragma once

#include "schemes/api/scheme_server.h"
#include "schemes/dj/tree/params.h"

namespace blindfetch::tree {

// Returns the server. Throws kInput if a query would take this machine more than an hour.
std::unique_ptr<SchemeServer> make_server(const ServerContext& context, Params params);

// Returns the server's registry entry for one variant.
template <const Variant& Scheme>
ServerScheme server_scheme_of() {
  return {.name = Scheme.name,
          .revision = Scheme.revision,
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                return Params::choose(Scheme, manifest, options).serialize();
              },
          .prepare =
              [](const ServerContext& context, std::string_view parameters) {
                return make_server(context,
                                   Params::parse(Scheme, context.database->manifest(), parameters));
              },
          .options =
              [](const SchemeOptions& /*given*/) {
                return Scheme.nests
                           ? OptionList{&kAggregationOption, &kChildrenOption, &kSubtreesOption}
                           : OptionList{&kDimensionsOption, &kAggregationOption};
              }};
}

}  // namespace blindfetch::tree
