// The slots seen as a matrix of bytes, and a stripe of that matrix made resident on a device.
#pragma once

#include "host/database.h"
#include "host/preparation.h"
#include "kernels/device.h"

namespace blindfetch {

// A run of `span` bytes starts at every `stride` bytes of the slots; runs overlap where the span is
// longer. Each starts a new row and takes as many rows as it needs, so a row holds several narrow
// slots or a piece of a wide one. The rest is zeros.
struct SlotView {
  uint64_t stride;
  uint64_t span;
  uint64_t rows;
  uint64_t columns;
};

// The unit of batching and preparing: a range of columns.
struct Stripe {
  uint64_t first_column;
  uint64_t columns;
};

// Fills `rows` with consecutive rows of a stripe.
void read_rows(const Database& database, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteSpan rows);

// Advances `progress` by the matrix's bytes.
ByteMatrix load_stripe(Device& device, const Database& database, const SlotView& view,
                       const Stripe& stripe, Preparation& progress);

}  // namespace blindfetch
