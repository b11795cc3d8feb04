#include "host/slot_matrix.h"

#include <algorithm>

namespace blindfetch {
namespace {

struct Range {
  uint64_t begin;
  uint64_t end;
};

// The bytes of the slots that fall in one row of a stripe.
Range row_range(const SlotView& view, const Stripe& stripe, uint64_t row, uint64_t total) {
  const uint64_t rows_per_run = divide_up(view.stride, view.columns);
  const uint64_t run = row / rows_per_run * view.stride;
  const uint64_t begin = run + (row % rows_per_run * view.columns) + stripe.first_column;
  const uint64_t limit = std::min(run + view.stride, total);
  return {std::min(begin, limit), std::min(begin + stripe.columns, limit)};
}

}  // namespace

ByteMatrix load_stripe(Device& device, const Database& database, const SlotView& view,
                       const Stripe& stripe, Progress& progress) {
  ByteMatrix matrix = device.make_matrix(view.rows, stripe.columns);
  const uint64_t total = database_bytes(database.manifest());
  const uint64_t at_once = round_up(divide_up(kMiB, stripe.columns), 16);
  Bytes rows;
  for (uint64_t first = 0; first < view.rows; first += at_once) {
    const uint64_t count = std::min(at_once, view.rows - first);
    rows.resize(count * stripe.columns);
    // Whole rows lie end to end in the file, so they are read at once and then spread out.
    const bool whole = stripe.columns == view.columns;
    const uint64_t start = row_range(view, stripe, first, total).begin;
    if (whole) {
      const uint64_t end = row_range(view, stripe, first + count - 1, total).end;
      database.read(start, ByteSpan(rows).first(end - start));
    }
    for (uint64_t i = count; i-- > 0;) {
      const auto [begin, end] = row_range(view, stripe, first + i, total);
      uint8_t* row = &rows[i * stripe.columns];
      if (!whole) {
        database.read(begin, {row, end - begin});
      } else if (const uint8_t* read = rows.data() + (begin - start); read != row) {
        std::memmove(row, read, end - begin);
      }
      std::fill(row + (end - begin), row + stripe.columns, 0);
    }
    device.write_rows(matrix, first, rows);
    progress.advance(rows.size());
  }
  return matrix;
}

}  // namespace blindfetch
