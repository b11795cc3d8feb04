// The `raid` scheme: each party is sent the bits of its own chunk, and a seed for those of the
// rest.
#pragma once

#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::raid {

inline constexpr chunks::Variant kVariant{"raid", 1, true, chunks::kSeedBytes};

}  // namespace blindfetch::raid
