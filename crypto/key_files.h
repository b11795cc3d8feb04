// A publisher's Ed25519 keys, from files in PEM as OpenSSL writes them.
#pragma once

#include <span>
#include <string>

#include "crypto/ed25519.h"

namespace blindfetch {

// Returns the private key in a file. Throws kInput, with the cause, unless it has exactly one, of
// Ed25519 and with no password.
ed25519::SigningKey read_signing_key(const std::string& path);

// Returns the public keys in some files. Throws kInput, with the cause, unless each has one or
// more, all of Ed25519, and nothing else in PEM.
std::vector<ed25519::PublicKey> read_publisher_keys(std::span<const std::string> paths);

}  // namespace blindfetch
