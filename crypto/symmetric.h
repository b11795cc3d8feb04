// Deriving keys with HMAC, and encrypting with AES-SIV.
#pragma once

#include <initializer_list>
#include <optional>

#include "crypto/secret_random.h"

namespace blindfetch {

inline constexpr size_t kSivKeyBytes = 64;
inline constexpr size_t kSivOverheadBytes = 16;

// Returns the 64 bytes of HMAC-SHA-512 over the parts, one after another.
Secret<uint8_t> hmac_sha512(ByteView key, std::initializer_list<ByteView> parts);

// Encrypts with AES-256-SIV (RFC 5297), and returns the synthetic nonce and then the ciphertext.
// The result shows only the length, and whether the same was encrypted before. `key` has
// kSivKeyBytes, and neither `associated` nor `plain` may be empty. Throws kUnavailable if OpenSSL
// fails.
Bytes siv_seal(ByteView key, ByteView associated, ByteView plain);

// Returns what was sealed, or nothing if it was not sealed with this key and associated data.
std::optional<Bytes> siv_open(ByteView key, ByteView associated, ByteView sealed);

}  // namespace blindfetch
