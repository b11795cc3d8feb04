// A database's version, which a builder computes and a client can check against a whole download.
#pragma once

#include <string>

#include "proto/manifest.h"

namespace blindfetch {

// Returns a database's version, which is the hash of its slots and then its manifest. `slots` must
// already have been given every slot.
std::string finish_version(Sha256& slots, v1::Manifest manifest);

// Returns whether `slots` are all those of the version that the manifest names.
bool are_slots_of(const v1::Manifest& manifest, const ByteSource& slots);

}  // namespace blindfetch
