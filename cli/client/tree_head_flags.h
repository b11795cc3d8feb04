// The tree head that the options of `blindfetch proof` give.
#pragma once

#include "cli/client/commands.h"
#include "client/core/tree_head.h"

namespace blindfetch {

// Throws kInput unless the arguments give a head in exactly one way, and kVerification for a bad
// signature.
TreeHead tree_head(const Arguments& arguments);

}  // namespace blindfetch
