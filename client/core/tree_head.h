// The root that a user trusts for a log.
#pragma once

#include <string>

#include "layouts/merkle.h"

namespace blindfetch {

struct TreeHead {
  static TreeHead given(std::string_view root, std::string_view size);
  // From the JSON of RFC 6962's get-sth, and the log's public key as PEM, DER or base64. Fails with
  // kVerification unless that key signed it.
  static TreeHead signed_by(std::string_view json, std::string_view key);

  uint64_t size = 0;
  Digest root{};
};

}  // namespace blindfetch
