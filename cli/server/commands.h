// The commands of `blindfetch-server`, once their arguments are parsed. Each throws if it fails.
#pragma once

#include <string>

#include "cli/server/replacing.h"
#include "ingest/update.h"
#include "server/serve_options.h"

namespace blindfetch {

// Builds a database from `input`, puts it at `output` once it is whole, and prints its summary.
void build_command(const std::string& input, const std::string& output, const BuildOptions& options,
                   const HeadTerms& terms);

// Replaces the database at `path` with a version that has `changes`, and prints its summary.
void update_command(const std::string& path, const Changes& changes, const BuildOptions& options,
                    const HeadTerms& terms);

// Folds the delta of the database at `path` into its base, and prints the summary.
void compact_command(const std::string& path, const BuildOptions& options, const HeadTerms& terms);

// Gives the signed database at `path` a new head, and prints its terms.
void renew_command(const std::string& path, const ed25519::SigningKey& key, const HeadTerms& terms);

// Prints a database's shape, and the traffic of a look-up under each scheme.
void inspect_command(const std::string& path, bool json);

// Checks every byte of a database, and throws kVerification on damage, or if a client with any
// publisher's keys would refuse it.
void verify_command(const std::string& path, std::span<const ed25519::PublicKey> publisher_keys);

// Prints what every scheme would cost for the first path, and what `serve` would offer.
void plan_command(const ServeOptions& options, bool json);

// Serves the paths. It reloads on SIGHUP, and returns on SIGINT or SIGTERM once open streams have
// finished. Under mpirun, rank 0 does so, and the others exit when it does.
void serve_command(ServeOptions options);

}  // namespace blindfetch
