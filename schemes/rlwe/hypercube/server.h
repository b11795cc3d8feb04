// The server half of a hypercube scheme: the messages of a stream.
#pragma once

#include "schemes/api/scheme_server.h"
#include "schemes/rlwe/hypercube/evaluator.h"

namespace blindfetch::hypercube {

// Prepares the context's database and returns its server, as ServerScheme::prepare does.
std::unique_ptr<SchemeServer> make_server(const Variant& variant, SelectorFactory make_selector,
                                          const ServerContext& context,
                                          std::string_view parameters);

// Returns a server for use within `hybrid`. `params` are those of one block.
std::unique_ptr<BlockServer> make_block_server(const Params& params, SelectorFactory make_selector,
                                               const ServerContext& context);

// Returns the server's registry entry for one variant and its Selector.
template <const Variant& Scheme, class SchemeSelector>
ServerScheme server_scheme_of() {
  static constexpr SelectorFactory kMakeSelector =
      [](const MemoryManager& memory_manager, const Params& params,
         rlwe::Evaluator& evaluator) -> std::unique_ptr<Selector> {
    return std::make_unique<SchemeSelector>(memory_manager, params, evaluator);
  };
  return {
      .name = Scheme.name,
      .revision = Scheme.revision,
      .propose =
          [](const v1::Manifest& manifest, const SchemeOptions& options) {
            return Params::choose(Scheme, manifest, options).serialize();
          },
      .prepare =
          [](const ServerContext& context, std::string_view parameters) {
            return make_server(Scheme, kMakeSelector, context, parameters);
          },
      .prepare_for_blocks =
          [](const ServerContext& context, const v1::Manifest& block, std::string_view parameters) {
            return make_block_server(Params::parse(Scheme, block, parameters), kMakeSelector,
                                     context);
          },
      .can_be_dynamic = true,
      .options =
          [](const SchemeOptions& /*given*/) {
            return OptionList(kOptions.begin(), kOptions.end());
          }};
}

}  // namespace blindfetch::hypercube
