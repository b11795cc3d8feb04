#include "host/storage/slot_matrix.h"

#include <algorithm>

#include "base/thread_pool.h"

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

// Whole rows lie together in the file, so they are read at once and then spread out.
Range together(const SlotView& view, uint64_t first_row, uint64_t count, uint64_t total) {
  const Stripe whole{0, view.columns};
  return {row_range(view, whole, first_row, total).begin,
          row_range(view, whole, first_row + count - 1, total).end};
}

// In place: no row starts earlier than its bytes do.
void spread(const SlotView& view, uint64_t first_row, uint64_t total, ByteSpan rows) {
  const Stripe whole{0, view.columns};
  const uint64_t start = row_range(view, whole, first_row, total).begin;
  for (uint64_t i = rows.size() / view.columns; i-- > 0;) {
    const auto [begin, end] = row_range(view, whole, first_row + i, total);
    const ByteSpan row = rows.subspan(i * view.columns, view.columns);
    const uint8_t* from = rows.data() + (begin - start);
    if (from != row.data()) std::memmove(row.data(), from, end - begin);
    std::ranges::fill(row.subspan(end - begin), 0);
  }
}

// A disk reads this much in the time that a further request takes.
constexpr uint64_t kWorthARequest = 64 * kKiB;

}  // namespace

std::vector<Stripe> cut_stripes(uint64_t columns, uint64_t unit, uint64_t widest, size_t devices) {
  const uint64_t units = columns / unit;
  const uint64_t most = std::max<uint64_t>(1, widest / devices / unit);
  const uint64_t count = std::min(units, round_up(divide_up(units, most), devices));
  std::vector<Stripe> stripes;
  for (uint64_t i = 0, first = 0; i < count; ++i, first += stripes.back().columns) {
    stripes.push_back({first, unit * ((units / count) + (i < units % count ? 1 : 0))});
  }
  return stripes;
}

void read_rows(const ByteSource& slots, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteSpan rows) {
  const uint64_t total = slots.size;
  const uint64_t count = rows.size() / stripe.columns;
  if (stripe.columns == view.columns) {
    const auto [begin, end] = together(view, first_row, count, total);
    slots.read(begin, rows.first(end - begin));
    spread(view, first_row, total, rows);
    return;
  }
  for (uint64_t i = 0; i < count; ++i) {
    const auto [begin, end] = row_range(view, stripe, first_row + i, total);
    const ByteSpan row = rows.subspan(i * stripe.columns, stripe.columns);
    slots.read(begin, row.first(end - begin));
    std::ranges::fill(row.subspan(end - begin), 0);
  }
}

ByteView read_rows(const Database& database, const SlotView& view, const Stripe& stripe,
                   uint64_t first_row, uint64_t count, ByteSpan buffer, Access access) {
  const uint64_t total = database_bytes(database.manifest());
  ByteSpan rows = buffer.first(count * stripe.columns);
  if (stripe.columns == view.columns) {
    const auto [begin, end] = together(view, first_row, count, total);
    rows = {database.read_pages(begin, end - begin, buffer, access).data(), rows.size()};
    spread(view, first_row, total, rows);
  } else if (stripe.columns < kWorthARequest) {
    read_rows(database.slots(), view, stripe, first_row, rows);  // the system's cache reads ahead
  } else {
    for (uint64_t i = 0, at = 0; i < count; ++i, at += stripe.columns) {
      const auto [begin, end] = row_range(view, stripe, first_row + i, total);
      const ByteView got =
          database.read_pages(begin, end - begin, buffer.subspan(round_up(at, kPageBytes)), access);
      std::memmove(&rows[at], got.data(), got.size());
      std::ranges::fill(rows.subspan(at + got.size(), stripe.columns - got.size()), 0);
    }
  }
  return rows;
}

// One thread keeps a CPU's pieces in its cache. A GPU takes them faster than one can read and
// check.
void for_each_rows(Device& device, const Database& database, const SlotView& view,
                   const Stripe& stripe, uint64_t first_row, uint64_t count,
                   const std::function<void(uint64_t, ByteView)>& take) {
  // Short gaps are read through, and then closed.
  const Stripe read =
      view.columns - stripe.columns < kWorthARequest ? Stripe{0, view.columns} : stripe;
  const uint64_t each = divide_up(kMiB / 2, read.columns);
  const uint64_t at_once = round_up(each * (device.info().own_memory > 0 ? 32 : 1), 16);
  const uint64_t held = std::min(at_once, count);
  ThreadPool threads(device.info().own_memory > 0
                         ? std::min({available_threads(), size_t{16}, divide_up(held, each)})
                         : 1);
  const Allocation memory = device.allocate_pinned(round_up(held * stripe.columns, kPageBytes));
  const ByteSpan buffer(memory.data<uint8_t>(), held * stripe.columns);
  std::vector<Bytes> wide(threads.size());
  for (uint64_t done = 0; done < count; done += at_once) {
    const uint64_t rows = std::min(at_once, count - done);
    threads.run(divide_up(rows, each), [&](size_t piece, size_t worker) {
      const uint64_t first = piece * each;
      const uint64_t some = std::min(each, rows - first);
      const ByteSpan to = buffer.subspan(first * stripe.columns, some * stripe.columns);
      if (read.columns == stripe.columns) {
        read_rows(database.slots(), view, read, first_row + done + first, to);
        return;
      }
      wide[worker].resize(some * read.columns);
      read_rows(database.slots(), view, read, first_row + done + first, wide[worker]);
      for (uint64_t i = 0; i < some; ++i) {
        std::memcpy(&to[i * stripe.columns],
                    &wide[worker][(i * read.columns) + stripe.first_column], stripe.columns);
      }
    });
    take(done, buffer.first(rows * stripe.columns));
  }
}

void load_rows(Device& device, const Database& database, const SlotView& view, const Stripe& stripe,
               uint64_t first_row, ByteMatrix& matrix, const std::function<void()>& step) {
  for_each_rows(device, database, view, stripe, first_row, matrix.rows,
                [&](uint64_t done, ByteView rows) {
                  device.write_rows(matrix, done, rows);
                  step();
                });
}

}  // namespace blindfetch
