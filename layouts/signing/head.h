// A head is a publisher's signed word that some manifests are a database's, until some time. It
// stands outside the version, so a new head for the same version changes no slot.
#pragma once

#include <span>

#include "base/times.h"
#include "blindfetch/v1/head.pb.h"
#include "crypto/ed25519.h"
#include "proto/manifest.h"

namespace blindfetch::signing {

inline constexpr size_t kMostNameBytes = 1024;

// Returns the SHA-256 of a message's canonical encoding, as a head holds it.
std::string hash_of(const google::protobuf::Message& message);

v1::SignedHead sign(const v1::Head& head, const ed25519::SigningKey& key);

// Returns whether the signature is that of the key beside it, whoever's that is.
bool is_intact(const v1::SignedHead& signed_head);

// Returns why a client would refuse the head for a database of this name now, as a clause that
// starts with "it", or else an empty string. It does not look at the signature.
std::string term_fault(const v1::Head& head, std::string_view name, WallTime now);

// Throws kVerification unless one of `keys` made the head, and it has no `term_fault`.
void require_trusted(const v1::SignedHead& signed_head, std::span<const ed25519::PublicKey> keys,
                     std::string_view name, WallTime now);

// Throws kVerification, saying that the database is not its publisher's because of `cause`.
[[noreturn]] void refuse(std::string_view cause);

}  // namespace blindfetch::signing
