// Publishers' keys and owners' secrets, and the databases that they protect.
#pragma once

#include "client/core/options.h"
#include "tests/support/databases.h"
#include "tests/support/programs.h"

namespace blindfetch::testing {

// The same number always gives the same.
std::shared_ptr<const ed25519::SigningKey> publisher_key(uint8_t number = 1);
std::shared_ptr<const hiding::OwnerSecret> owner_secret(uint8_t number = 1);

// These add the first key, or the first secret, to a build's options.
BuildOptions with_signing(BuildOptions options = {});
BuildOptions with_hiding(BuildOptions options = {});

// With a head that lasts a day, under the name that LocalServer gives it.
Snapshot with_head(Snapshot snapshot, WallTime now = std::chrono::system_clock::now(),
                   uint8_t key = 1, const std::string& name = "test");

// Adds the first key to a look-up's options.
LookupOptions trusting(LookupOptions options = {});

// Two files, as OpenSSL makes them.
struct KeyPair {
  KeyPair(const Folder& folder, const std::string& name,
          const Command& options = {"-algorithm", "ed25519"});

  std::string private_path;
  std::string public_path;
};

}  // namespace blindfetch::testing
