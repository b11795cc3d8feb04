// The `hashes` layout: a password's hash to its count.
//
// The SHA-256 of a hash gives its home, as in a table, and its fingerprint, so that a part of a
// list spreads as well as the whole. A slot's contents are whole entries, none before its home, and
// then zeros. An entry is a varint of the count plus one, and the fingerprint.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::hashes {

inline constexpr std::string_view kName = "hashes";
inline constexpr uint32_t kRevision = 1;
inline constexpr std::string_view kKeyHash = "sha256";
inline constexpr std::string_view kKeyFormat = "hex";

inline constexpr size_t kFingerprintBytes = 7;
// The limit on one look-up's slots. They then have at most 2^16 entries, so an absent hash matches
// the fingerprint of one of them once in 2^40.
inline constexpr uint64_t kMaxSearchedBytes = 512 * kKiB;
inline constexpr uint64_t kMaxCount = (uint64_t{1} << 63U) - 2;

// A password hash function: its name in a manifest, and the size of its output.
struct Algorithm {
  std::string_view name;
  size_t bytes;
};

inline constexpr Algorithm kSha1{"sha1", 20};
inline constexpr Algorithm kNtlm{"ntlm", 16};

// The two parts of the SHA-256 of a password's hash: the input to `home_slot`, and the fingerprint
// that is stored in place of the hash.
struct Mixed {
  explicit Mixed(ByteView hash);

  uint64_t home;
  std::array<uint8_t, kFingerprintBytes> fingerprint{};
};

// Returns the reader of a list of hashes. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::hashes
