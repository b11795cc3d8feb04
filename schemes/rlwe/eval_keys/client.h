// The client's end of a stream that starts with evaluation keys.
#pragma once

#include "schemes/api/schedule.h"
#include "schemes/rlwe/eval_keys/sizes.h"

namespace blindfetch::eval_keys {

// The message that holds the evaluation keys.
inline constexpr MessageId kKeys{0, v1::KIND_KEYS};

// Returns a schedule with the keys, if the scheme has any, and then a query and a reply for each
// look-up. Replies are read a ciphertext at a time.
Schedule schedule(const Sizes& sizes, size_t lookups, size_t ciphertext_bytes);

}  // namespace blindfetch::eval_keys
