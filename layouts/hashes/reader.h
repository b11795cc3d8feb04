// The `hashes` layout: a password's hash to its count.
//
// The SHA-256 of a hash gives its home, as in a table, and its fingerprint, so that a part of a
// list spreads as well as the whole. A slot's contents are whole entries, none before its home, and
// then zeros. An entry is a varint of the count plus one, and the fingerprint. In a delta, the
// count of a deleted hash is zero.
//
// The slots do not tell where an entry would lie among more or fewer of them. So the file's data
// for updates has each entry's input to `home_slot`, as a varint of its rise over the one before.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::hashes {

inline constexpr std::string_view kName = "hashes";
inline constexpr uint32_t kRevision = 2;  // only a delta has the second
inline constexpr std::string_view kKeyHash = "sha256";
inline constexpr std::string_view kKeyFormat = "hex";

inline constexpr size_t kFingerprintBytes = 7;
// The limit on one look-up's slots. They then have at most 2^16 entries, so an absent hash matches
// the fingerprint of one of them once in 2^40.
inline constexpr uint64_t kMaxSearchedBytes = 512 * kKiB;
inline constexpr uint64_t kMaxCount = (uint64_t{1} << 63U) - 2;

// The low bits of Mixed::home that a file may do without.
inline constexpr uint32_t kDroppedHomeBits = 34;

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
  // `fingerprint` must have kFingerprintBytes.
  Mixed(uint64_t home, ByteView fingerprint);

  uint64_t home;
  std::array<uint8_t, kFingerprintBytes> fingerprint{};
};

// Returns the algorithm that a manifest names, or SHA-1 for an unknown one.
inline Algorithm algorithm_of(const v1::Manifest& manifest) {
  return manifest.hashes().algorithm() == kNtlm.name ? kNtlm : kSha1;
}

// Returns the bytes of a hash as a user types it, or none if it is not hex.
Bytes parse_hash(std::string_view key);

// These return, for a hidden list, a hash's input to the OPRF, and the form in which its count is
// encrypted. The input has the 86 bits that every file keeps of a hash.
Digest hidden_input(const Mixed& hash);
Bytes hidden_value(uint64_t count);

// Returns the first slot of a hash's look-up.
uint64_t first_slot(const v1::Manifest& manifest, const Mixed& hash);

using EntryVisitor = std::function<void(ByteView fingerprint, uint64_t count)>;

// These call `visit` for each entry in the contents of one slot, and of some consecutive slots.
// They throw kVerification if those are malformed.
void for_each_entry(ByteView slot, const EntryVisitor& visit);
void for_each_entry(const v1::Manifest& manifest, const ByteSource& contents,
                    const EntryVisitor& visit);

// Returns a hash's count in the contents of its look-up, if it has an entry.
std::optional<uint64_t> find_count(const v1::Manifest& manifest, const ByteSource& contents,
                                   const Mixed& hash);

// Returns the reader of a list of hashes. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::hashes
