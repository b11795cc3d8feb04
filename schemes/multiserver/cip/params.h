// The `cip` scheme: each party draws its own seeds, and so can scan its other chunks in advance.
#pragma once

#include "rpc/framing.h"
#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::cip {

inline constexpr chunks::Variant kVariant{"cip", 1, true, 0};

// The handshake: the client sends how many seeds it wants, in four bytes, and the party sends them.
inline constexpr MessageId kSeeds{0, v1::KIND_SEEDS};

inline constexpr SchemeOption kPoolOption{
    .flag = "--pool",
    .help = "Shares to precompute at a time; 1024 by default, or fewer of wide rows",
    .least = 0,
    .most = 1 << 20};

}  // namespace blindfetch::cip
