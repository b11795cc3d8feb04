// A log's public key, and the signatures that it verifies.
#pragma once

#include <optional>
#include <string>

#include "base/sizes.h"
#include "proto/sha256.h"

struct evp_pkey_st;

namespace blindfetch::ct_log {

// The limit on a key's file.
inline constexpr uint64_t kMostKeyFileBytes = 64 * kKiB;

// What a signature in a note starts with. It selects a key, and proves nothing.
using KeyId = std::array<uint8_t, 4>;

// An ECDSA or RSA key, which signs tree heads as RFC 6962 says; or an Ed25519 key, which signs the
// text of notes as c2sp.org/signed-note says.
class LogKey {
 public:
  // Parses the contents of --log-key: PEM, DER, base64, or a note's verifier key, which is
  // NAME+ID+BASE64. Throws kInput for anything else.
  explicit LogKey(std::string_view text);

  // Returns the name that a verifier key has. The other forms have none.
  const std::optional<std::string>& name() const { return name_; }
  // Returns the key's ID in notes that it signs under that name.
  KeyId id(std::string_view name) const;
  // Returns whether the key signs a note's text. If not, it signs tree heads.
  bool signs_text() const;

  // Returns whether `signature`, a DigitallySigned of TLS, is this key's on that tree head.
  bool verifies_head(uint64_t timestamp, uint64_t size, const Digest& root,
                     ByteView signature) const;
  // Returns whether `signature` is this key's Ed25519 signature on the text.
  bool verifies_text(std::string_view text, ByteView signature) const;

 private:
  void read_verifier_key(std::string_view text);

  std::shared_ptr<evp_pkey_st> key_;
  std::optional<std::string> name_;
};

}  // namespace blindfetch::ct_log
