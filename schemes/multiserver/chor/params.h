// The `chor` scheme: every party is sent a bit for every row. Its privacy rests on no cipher.
#pragma once

#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::chor {

inline constexpr chunks::Variant kVariant{"chor", 1, false, 0};

}  // namespace blindfetch::chor
