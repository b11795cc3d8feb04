// Fills a store's free memory with tiles.
#pragma once

#include "host/preparation.h"
#include "host/store.h"

namespace blindfetch {

// Of the tiles that were added since `since`, loads what fits on the device, and beside a GPU what
// then fits in the host. It leaves room to stream the rest.
void settle(Store& store, uint64_t since, const Yield& yield);

}  // namespace blindfetch
