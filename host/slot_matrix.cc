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
  const uint64_t rows_per_run = divide_up(view.span, view.columns);
  const uint64_t run = row / rows_per_run * view.stride;
  const uint64_t begin = run + (row % rows_per_run * view.columns) + stripe.first_column;
  const uint64_t limit = std::min(run + view.span, total);
  return {std::min(begin, limit), std::min(begin + stripe.columns, limit)};
}

}  // namespace

void read_rows(const Database& database, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteSpan rows) {
  const uint64_t total = database_bytes(database.manifest());
  const uint64_t count = rows.size() / stripe.columns;
  const Range all{row_range(view, stripe, first_row, total).begin,
                  row_range(view, stripe, first_row + count - 1, total).end};
  const bool whole = stripe.columns == view.columns;
  if (whole && view.span == view.stride && all.end - all.begin == rows.size()) {
    database.read(all.begin, rows);
    return;
  }
  // Whole rows lie together in the file, so they are read at once and then spread out.
  Bytes together(whole ? all.end - all.begin : 0);
  database.read(all.begin, together);
  for (uint64_t i = 0; i < count; ++i) {
    const auto [begin, end] = row_range(view, stripe, first_row + i, total);
    const ByteSpan row = rows.subspan(i * stripe.columns, stripe.columns);
    if (whole) {
      std::ranges::copy(ByteView(together).subspan(begin - all.begin, end - begin), row.begin());
    } else {
      database.read(begin, row.first(end - begin));
    }
    std::ranges::fill(row.subspan(end - begin), 0);
  }
}

ByteMatrix load_stripe(Device& device, const Database& database, const SlotView& view,
                       const Stripe& stripe, Preparation& progress) {
  ByteMatrix matrix = device.make_matrix(view.rows, stripe.columns);
  const uint64_t at_once = round_up(divide_up(kMiB, stripe.columns), 16);
  Bytes rows;
  for (uint64_t first = 0; first < view.rows; first += at_once) {
    rows.resize(std::min(at_once, view.rows - first) * stripe.columns);
    read_rows(database, view, stripe, first, rows);
    device.write_rows(matrix, first, rows);
    progress.advance(rows.size());
  }
  return matrix;
}

}  // namespace blindfetch
