// Databases as a server that lies would hold them.
#pragma once

#include <functional>

#include "tests/support/databases.h"

namespace blindfetch::testing {

// With its data changed in place, under the same manifest and under checksums that let the server
// read it.
SharedDatabase with_changed_data(const Database& honest,
                                 const std::function<void(ByteSpan)>& change);

// With one bit of a slot flipped, under checksums that let the server read it.
void write_with_damaged_slot(const Database& honest, uint64_t slot, File& to);

// With a slot's contents and the manifest changed, under fresh check bytes. It has no partitions.
void write_forged(const Database& honest, uint64_t slot,
                  const std::function<void(ByteSpan contents)>& change_slot,
                  const std::function<void(v1::Manifest&)>& change_manifest, File& to);

}  // namespace blindfetch::testing
