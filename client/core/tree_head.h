// The root that a user trusts for a log.
#pragma once

#include <string>

#include "layouts/merkle.h"

namespace blindfetch {

// A log's number of leaves, and the root of its Merkle tree at that size.
struct TreeHead {
  // Parses a root in hex or base64, and a size in decimal. Throws kInput if either is malformed.
  static TreeHead given(std::string_view root, std::string_view size);
  // Parses the JSON of RFC 6962's get-sth, and the log's public key as PEM, DER or base64. Throws
  // kInput if either is malformed, and kVerification unless that key signed the head.
  static TreeHead signed_by(std::string_view json, std::string_view key);
  // Parses a signed checkpoint, and the log's key in a form that ct_log::LogKey takes. It throws as
  // `signed_by` does.
  static TreeHead of_checkpoint(std::string_view note, std::string_view key);

  uint64_t size = 0;
  Digest root{};
};

}  // namespace blindfetch
