// The options that sign a database and hide its records.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/server/replacing.h"
#include "ingest/build.h"

namespace blindfetch {

// The parsed options, before their files are read.
struct ProtectionFlags {
  // Adds --sign, --expires and --name, and returns the first.
  CLI::Option* add_signing(CLI::App& command);

  // Adds --hide-records, and returns it.
  CLI::Option* add_hiding(CLI::App& command);

  // Reads the key and the secret into `options`. With `may_make_secret`, a secret that is not there
  // is made first. Throws kInput if a file is wrong.
  void apply(BuildOptions& options, bool may_make_secret) const;

  std::string key_path;
  std::string secret_path;
  HeadTerms terms;
};

}  // namespace blindfetch
