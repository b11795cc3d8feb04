// The slots seen as a matrix of bytes, and stripes of that matrix.
#pragma once

#include <vector>

#include "host/storage/database.h"
#include "kernels/device.h"

namespace blindfetch {

// A view of the slots as a matrix of `rows` by `columns` bytes. A run of `span` bytes starts at
// every `stride` bytes of the slots; runs overlap where the span is longer. Each starts a new row
// and takes as many rows as it needs, so a row holds several narrow slots or a piece of a wide one.
// The rest is zeros.
struct SlotView {
  uint64_t stride;
  uint64_t span;
  uint64_t rows;
  uint64_t columns;
};

// A range of a matrix's columns. It is the unit that is prepared, given to a device and scanned.
struct Stripe {
  uint64_t first_column;
  uint64_t columns;
};

// Cuts `columns` into nearly equal stripes that are multiples of `unit`, the widest first. If there
// are enough units, every device gets the same number of stripes, and one stripe from each device
// adds up to at most `widest` columns.
std::vector<Stripe> cut_stripes(uint64_t columns, uint64_t unit, uint64_t widest, size_t devices);

// Fills `rows` with consecutive rows of a stripe.
void read_rows(const ByteSource& slots, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteSpan rows);

// The pages that the buffer of the following function needs beyond the size of its rows.
inline constexpr size_t kSparePages = 3;

// Reads `count` rows of a stripe into a buffer of whole pages, and returns where in it they lie.
ByteView read_rows(const Database& database, const SlotView& view, const Stripe& stripe,
                   uint64_t first_row, uint64_t count, ByteSpan buffer, Access access);

// Reads `count` rows of a stripe in pieces that suit the device, and passes each piece to `take` in
// order, with the number of rows before it. Every piece but the last has a multiple of 16 rows. Its
// memory is reused once `take` returns.
void for_each_rows(Device& device, const Database& database, const SlotView& view,
                   const Stripe& stripe, uint64_t first_row, uint64_t count,
                   const std::function<void(uint64_t done, ByteView rows)>& take);

// Fills `matrix` with rows of a stripe, from `first_row`. Calls `step` after each piece.
void load_rows(Device& device, const Database& database, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteMatrix& matrix, const std::function<void()>& step);

}  // namespace blindfetch
