#include "tests/support/publishers.h"

#include "host/storage/head_file.h"

namespace blindfetch::testing {

std::shared_ptr<const ed25519::SigningKey> publisher_key(uint8_t number) {
  return std::make_shared<const ed25519::SigningKey>(Bytes(ed25519::kSeedBytes, number));
}

std::shared_ptr<const hiding::OwnerSecret> owner_secret(uint8_t number) {
  return std::make_shared<const hiding::OwnerSecret>(Bytes(hiding::OwnerSecret::kBytes, number));
}

BuildOptions with_signing(BuildOptions options) {
  options.signing_key = publisher_key();
  return options;
}

BuildOptions with_hiding(BuildOptions options) {
  options.hiding_secret = owner_secret();
  return options;
}

Snapshot with_head(Snapshot snapshot, WallTime now, uint8_t key, const std::string& name) {
  snapshot.head = sign_head(snapshot, *publisher_key(key), name, now, std::chrono::hours(24));
  return snapshot;
}

LookupOptions trusting(LookupOptions options) {
  options.publisher.keys.push_back(publisher_key()->public_key());
  return options;
}

KeyPair::KeyPair(const Folder& folder, const std::string& name, const Command& options)
    : private_path(folder / (name + ".pem")), public_path(folder / (name + ".public.pem")) {
  const Command openssl{"/usr/bin/env", "openssl"};
  if (run(openssl + Command{"genpkey", "-out", private_path} + options).code != 0 ||
      run(openssl + Command{"pkey", "-in", private_path, "-passin", "pass:1234", "-pubout", "-out",
                            public_path})
              .code != 0) {
    throw std::runtime_error("openssl made no key");
  }
}

}  // namespace blindfetch::testing
