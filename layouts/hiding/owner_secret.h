// The secret of hidden records, which their owner and the servers hold, and the keys that it gives.
#pragma once

#include "layouts/hiding/entries.h"
#include "proto/manifest.h"

namespace blindfetch::hiding {

// It is safe to use from several threads.
class OwnerSecret {
 public:
  static constexpr size_t kBytes = 32;

  // Takes kBytes of secret randomness.
  explicit OwnerSecret(ByteView seed);

  const voprf::PrivateKey& oprf() const { return oprf_; }

  // Returns whether this is the secret with that public key.
  bool has_public_key(std::string_view key) const { return text_of(oprf_.public_key()) == key; }

  // Returns the label for hiding a base or a delta that has this version unhidden, or one of its
  // partitions. Nothing in one label's entries can be matched with another's.
  std::string label(std::string_view version, const std::optional<std::string>& partition) const;

  // Returns the key under which the unhidden form of a database with this label is sealed.
  Secret<uint8_t> sealing_key(std::string_view label) const;

 private:
  Secret<uint8_t> seed_;
  voprf::PrivateKey oprf_;
};

}  // namespace blindfetch::hiding
