// The slots seen as a matrix of bytes, and stripes of that matrix.
#pragma once

#include <vector>

#include "host/storage/database.h"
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

// Even stripes of whole units, the widest first. Where there are units enough, every device has as
// many, and one from each together have at most `widest` columns.
std::vector<Stripe> cut_stripes(uint64_t columns, uint64_t unit, uint64_t widest, size_t devices);

// Fills `rows` with consecutive rows of a stripe.
void read_rows(const ByteSource& slots, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteSpan rows);

// The same for `count` rows, somewhere in a buffer of whole pages that has this many to spare.
inline constexpr size_t kSparePages = 3;
ByteView read_rows(const Database& database, const SlotView& view, const Stripe& stripe,
                   uint64_t first_row, uint64_t count, ByteSpan buffer, Access access);

// Reads `count` rows of a stripe for a device, and calls take(rows before, some rows) in order.
// Each but the last has a multiple of 16, and must be done with on return.
void for_each_rows(Device& device, const Database& database, const SlotView& view,
                   const Stripe& stripe, uint64_t first_row, uint64_t count,
                   const std::function<void(uint64_t done, ByteView rows)>& take);

// Fills `matrix` with rows of a stripe, from `first_row`. It calls `step` after each few.
void load_rows(Device& device, const Database& database, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteMatrix& matrix, const std::function<void()>& step);

}  // namespace blindfetch
