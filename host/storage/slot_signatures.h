// Making and verifying the signatures of all of a database's slots, on every core.
#pragma once

#include "base/progress.h"
#include "base/thread_pool.h"
#include "crypto/ed25519.h"
#include "proto/manifest.h"

namespace blindfetch {

// In both, `slots` are all those of the manifest, and several threads read them at once.

// Gives `sink` the slots from front to back, in pieces and with their signatures. It reads none of
// a piece again afterwards, so `sink` may write over it.
void sign_slots(const v1::Manifest& manifest, const ByteSource& slots,
                const ed25519::SigningKey& key, ThreadPool& pool,
                const std::function<void(ByteView)>& sink);

// Returns the first slot that the manifest's key did not sign, if there is one.
std::optional<uint64_t> find_unsigned_slot(const v1::Manifest& manifest, const ByteSource& slots,
                                           ThreadPool& pool, Progress& progress);

}  // namespace blindfetch
