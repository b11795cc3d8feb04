#include "crypto/ed25519.h"

#include "crypto/sodium.h"

namespace blindfetch::ed25519 {

SigningKey::SigningKey(ByteView seed) : expanded_(crypto_sign_ed25519_SECRETKEYBYTES) {
  if (seed.size() != kSeedBytes) throw std::logic_error("an Ed25519 key has 32 bytes");
  start_sodium();
  crypto_sign_ed25519_seed_keypair(public_key_.data(), expanded_.data(), seed.data());
}

Signature SigningKey::sign(ByteView message) const {
  Signature signature{};
  crypto_sign_ed25519_detached(signature.data(), nullptr, message.data(), message.size(),
                               expanded_.data());
  return signature;
}

bool verifies(ByteView public_key, ByteView message, ByteView signature) {
  start_sodium();
  return public_key.size() == sizeof(PublicKey) && signature.size() == sizeof(Signature) &&
         crypto_sign_ed25519_verify_detached(signature.data(), message.data(), message.size(),
                                             public_key.data()) == 0;
}

}  // namespace blindfetch::ed25519
