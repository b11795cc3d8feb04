// The verifiable oblivious pseudorandom function of RFC 9497, in its VOPRF mode with the suite
// ristretto255-SHA512. A client learns the function of its inputs under a server's key, and that
// the key is the one that it expects. The server learns nothing of the inputs.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "crypto/secret_random.h"

namespace blindfetch::voprf {

inline constexpr size_t kElementBytes = 32;
inline constexpr size_t kProofBytes = 64;
inline constexpr size_t kSeedBytes = 32;

using Element = std::array<uint8_t, kElementBytes>;
using Scalar = Secret<uint8_t>;  // of 32 bytes
using Output = Secret<uint8_t>;  // of 64

// Returns a fresh scalar that is not zero.
Scalar random_scalar();

// A server's reply: an element for each that it was sent, end to end, and one proof for them all.
struct Evaluation {
  Bytes elements;
  Bytes proof;
};

// The server's half. It is safe to use from several threads.
class PrivateKey {
 public:
  // The RFC's DeriveKeyPair. `seed` must be kSeedBytes of secret randomness.
  PrivateKey(ByteView seed, std::string_view info);

  const Element& public_key() const { return public_key_; }

  // Returns the function of an input of under 64 KiB.
  Output evaluate(ByteView input) const;

  // The RFC's BlindEvaluate, for from 1 to 65,535 elements. Returns nothing if any is malformed or
  // the identity. A `nonce` that is known or used twice gives the key away, so only tests pass one.
  std::optional<Evaluation> blind_evaluate(ByteView blinded,
                                           const Scalar& nonce = random_scalar()) const;

 private:
  Scalar key_;
  Element public_key_{};
};

// The client's half, for one request.
class Request {
 public:
  // Blinds another input of under 64 KiB. Only tests pass a `blind`.
  void add(ByteView input, Scalar blind = random_scalar());

  // Returns the elements to send, end to end.
  const Bytes& blinded() const { return blinded_; }

  // Returns the function of each input, or nothing if the reply is malformed or its proof is not
  // for that key. Whether it fails does not depend on the inputs.
  std::optional<std::vector<Output>> finalize(ByteView public_key, ByteView evaluated,
                                              ByteView proof) const;

 private:
  std::vector<Secret<uint8_t>> inputs_;
  std::vector<Scalar> blinds_;
  Bytes blinded_;
};

}  // namespace blindfetch::voprf
