// A publisher's Ed25519 keys, from PEM as OpenSSL writes it.
#pragma once

#include <string>

#include "base/sizes.h"
#include "crypto/ed25519.h"

namespace blindfetch {

inline constexpr uint64_t kMostPemBytes = 64 * kKiB;

// Both throw kInput, with `name` and the cause, for a text that is not as they say.

// Returns the private key of a text that has exactly one, of Ed25519 and with no password.
ed25519::SigningKey parse_signing_key(std::string_view text, const std::string& name);

// Returns the public keys of a text that has one or more, all of Ed25519, and nothing else in PEM.
std::vector<ed25519::PublicKey> parse_public_keys(std::string_view text, const std::string& name);

}  // namespace blindfetch
