// The options that shape a scheme, as `serve` and the benchmark both take them.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/common/flags.h"
#include "crypto/field.h"
#include "crypto/security.h"
#include "schemes/api/threat_model.h"
#include "schemes/multiserver/hybrid/params.h"
#include "schemes/rlwe/fold/tree.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch {

inline void add_scheme_flags(CLI::App& command, SchemeOptions& options) {
  command.add_option("--security", options.security, "The least level, in bits")
      ->check(CLI::IsMember(std::vector(kSecurityLevels.begin(), kSecurityLevels.end())))
      ->capture_default_str();
  std::vector<std::string> fields;
  for (const Field& field : Field::all()) fields.emplace_back(field.name());
  command.add_option("--field", options.field, "Of goldberg's shares; gf256 by default")
      ->check(CLI::IsMember(fields));
  CLI::App& shape =
      *command.add_option_group("xpir, seal, fold, paillier and dj", "Each is chosen by default");
  shape.option_defaults()->always_capture_default(false);
  shape.add_flag("--dynamic", options.dynamic, "Import nothing: transform the file in every pass");
  shape.add_option("--dimensions", options.dimensions, "The depth of recursion")
      ->check(CLI::Range(1, 4));
  shape.add_option("--aggregation", options.aggregation, "Slots that are fetched as one")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 32U));
  shape.add_option("--plaintext-bits", options.plaintext_bits, "Of data in each coefficient")
      ->check(CLI::Range(hypercube::kLeastPlaintextBits, hypercube::kMostPlaintextBits));
  shape.add_option("--depth", options.depth, "The levels that fold's tree is pruned to")
      ->check(CLI::Range(size_t{0}, fold::kMostDepth));
  shape.add_option("--children", options.children, "Of each node in dj's tree")
      ->check(CLI::IsMember({2, 4, 8}));
  shape.add_option("--subtrees", options.subtrees, "That dj first collapses into one; 1 for none")
      ->check(CLI::Range(1, 4096));

  CLI::App& cut = *command.add_option_group("cip, raid and hybrid");
  cut.option_defaults()->always_capture_default(false);
  cut.add_option("--chunks", options.held_chunks,
                 "That each party holds; fewer parties than this learn nothing. All by default")
      ->type_name("T")
      ->check(CLI::Range(size_t{2}, kMaxParties));
  cut.add_option("--pool", options.pool,
                 "Pairs to precompute at a time; 1024 by default, or fewer of wide rows")
      ->check(CLI::Range(0, 1 << 20));
  const auto one_of = [](const auto& names) {
    return CLI::IsMember(std::vector<std::string>(names.begin(), names.end()));
  };
  cut.add_option("--outer", options.outer, "Picks hybrid's block; cip by default")
      ->check(one_of(hybrid::kOuterSchemes));
  cut.add_option("--inner", options.inner, "Picks the record within it; seal by default")
      ->check(one_of(hybrid::kInnerSchemes));
  add_size(cut, "--block-size", options.block_bytes, "Of hybrid; 1MiB by default", kKiB);
}

}  // namespace blindfetch
