// A publisher's keys, from files.
#pragma once

#include <span>

#include "crypto/pem_keys.h"

namespace blindfetch {

// These read files as the functions of pem_keys.h read text, and throw kInput if they cannot.
ed25519::SigningKey read_signing_key(const std::string& path);
std::vector<ed25519::PublicKey> read_publisher_keys(std::span<const std::string> paths);

}  // namespace blindfetch
