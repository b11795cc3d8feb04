// What the signature at the end of a slot is over.
#pragma once

#include "proto/manifest.h"

namespace blindfetch::signing {

// Returns the message for the slot with this index, given the SHA-256 of its contents. The
// manifest's content id ties it to one version of one base, delta or partition.
inline Bytes slot_message(const v1::Signing& signing, uint64_t index, const Digest& contents) {
  const std::string start = "blindfetch slot 1" + signing.content_id();
  Bytes message(start.begin(), start.end());
  append_le(message, index);
  append(message, contents);
  return message;
}

}  // namespace blindfetch::signing
