// Ed25519 signatures, as RFC 8032 defines them.
#pragma once

#include <array>
#include <optional>

#include "crypto/secret_random.h"

namespace blindfetch::ed25519 {

using PublicKey = std::array<uint8_t, 32>;
using Signature = std::array<uint8_t, 64>;

inline constexpr size_t kSeedBytes = 32;

// A private key. It is safe to use from several threads.
class SigningKey {
 public:
  // Takes RFC 8032's private key, which must have kSeedBytes.
  explicit SigningKey(ByteView seed);

  const PublicKey& public_key() const { return public_key_; }

  // Returns the signature of a message, which is the same every time.
  Signature sign(ByteView message) const;

 private:
  Secret<uint8_t> expanded_;
  PublicKey public_key_{};
};

// Returns whether `signature` is that key's on the message. A key or a signature of the wrong size,
// in a non-canonical form or of small order is no error, and verifies nothing.
bool verifies(ByteView public_key, ByteView message, ByteView signature);

}  // namespace blindfetch::ed25519
