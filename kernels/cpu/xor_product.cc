#include "kernels/cpu/xor_product.h"

#include <array>
#include <bit>
#include <mutex>

#include "base/bytes.h"
#include "kernels/chacha.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kWidestNarrowRow = 2 * kKiB;
constexpr size_t kCachedBytes = 256 * kKiB;  // of rows that stay in the second-level cache

// From this many queries, sharing work among them pays for reading every row. It pays sooner for
// the narrowest rows, where finding a selected row costs as much as adding it.
size_t large_batch(size_t columns) { return std::clamp<size_t>(columns / 32, 3, 16); }

// The bits of 32 rows from `top`, after `flip`, with zeros past the last.
uint32_t selection_word(const XorProduct& product, size_t query, size_t top, uint32_t flip = 0) {
  const auto word = load_le<uint32_t>(product.selections[query] + (top / 8)) ^ flip;
  return product.rows - top < 32 ? word & ((1U << (product.rows - top)) - 1) : word;
}

constexpr size_t kSliceRows = 512;

// At most a slice of the rows, and a piece of the columns.
struct Band {
  size_t begin;
  size_t end;
  size_t left;
  size_t columns;
};

void add_band(const IsaKernels& isa, const XorProduct& product, const Band& band, size_t query,
              uint32_t flip, uint8_t* sum) {
  std::array<const uint8_t*, kSliceRows + kXorRowsAhead> rows;
  size_t count = 0;
  for (size_t top = band.begin; top < band.end; top += 32) {
    for (uint32_t word = selection_word(product, query, top, flip); word != 0; word &= word - 1) {
      rows[count++] = product.matrix[top + static_cast<size_t>(std::countr_zero(word))] + band.left;
    }
  }
  std::fill_n(&rows[count], kXorRowsAhead, sum);
  isa.xor_rows(sum, rows.data(), count, band.columns);
}

// Each query reads the rows that it selects. A task is a slice of the rows and a piece of the
// columns, for which a sum stays in the first-level cache.
void add_selected_rows(Workers& workers, const XorProduct& product) {
  const size_t width =
      round_up(divide_up(product.columns, divide_up(product.columns, 12 * kKiB)), 64);
  const size_t pieces = divide_up(product.columns, width);
  const size_t tasks = pieces * divide_up(product.rows, kSliceRows);
  // Queries take a band in turn, which all but the first find in the second-level cache. It is
  // as long as fits there, since prefetching stops at its end.
  const size_t band_rows =
      product.batch == 1 ? kSliceRows : std::min(kSliceRows, round_up(kCachedBytes / width, 32));
  std::mutex merging;
  workers.for_each(tasks, 1 + (2 * kKiB / width), [&](size_t task, Scratch& scratch) {
    const size_t left = task % pieces * width;
    const size_t columns = std::min(width, product.columns - left);
    const size_t begin = task / pieces * kSliceRows;
    const size_t end = std::min(product.rows, begin + kSliceRows);
    // The extra sum takes the unselected rows, which `reads_every_row` reads only to hide timing.
    const Rows<uint8_t> sums{scratch.get<uint8_t>((product.batch + 1) * columns), columns};
    std::fill_n(sums.data, product.batch * columns, 0);
    for (size_t top = begin; top < end; top += band_rows) {
      const Band band{top, std::min(end, top + band_rows), left, columns};
      for (size_t query = 0; query < product.batch; ++query) {
        add_band(workers.isa(), product, band, query, 0, sums[query]);
        if (product.reads_every_row)
          add_band(workers.isa(), product, band, query, UINT32_MAX, sums[product.batch]);
      }
    }
    const std::scoped_lock lock(merging);
    for (size_t query = 0; query < product.batch; ++query) {
      std::array<const uint8_t*, 1 + kXorRowsAhead> rows;
      rows.fill(sums[query]);
      workers.isa().xor_rows(product.sums[query] + left, rows.data(), 1, columns);
    }
  });
}

// The bits of a large batch, in the order that XorStrip takes them.
struct BatchBits {
  // Has room for this many rows.
  BatchBits(const XorProduct& product, size_t rows)
      : queries(round_up(product.batch, kXorQueryUnit)),
        stride(round_up(queries, 128) + 64),
        bytes(round_up(rows, kSliceRows) / 8 * stride) {}

  size_t queries;  // with padding
  size_t stride;   // an odd number of lines, to spread a band's bits over the cache's sets
  size_t bytes;
};

// Writes the bits of a slice of the rows from `top`, sixteen words of sixteen queries at a time.
void transpose_slice(const IsaKernels& isa, const XorProduct& product, size_t top,
                     Rows<uint8_t> to) {
  static_assert(kSliceRows == 32 * kBlockWords && kXorQueryUnit == kBlockWords);
  for (size_t first = 0; first < product.batch; first += kBlockWords) {
    alignas(64) uint32_t words[kBlockWords][kBlockWords];
    if (first + kBlockWords <= product.batch && top + kSliceRows <= product.rows) {
      isa.poly.transpose_block(
          words[0], kBlockWords,
          reinterpret_cast<const uint32_t*>(product.selections[first] + (top / 8)),
          product.selections.stride / sizeof(uint32_t));
    } else {
      for (size_t i = 0; i < kBlockWords * kBlockWords; ++i) {
        const size_t row = top + (32 * (i / kBlockWords));
        const size_t query = first + (i % kBlockWords);
        words[i / kBlockWords][i % kBlockWords] =
            query < product.batch && row < product.rows ? selection_word(product, query, row) : 0;
      }
    }
    for (size_t i = 0; i < kBlockWords; ++i) {
      uint8_t bytes[4][kBlockWords];
      for (size_t query = 0; query < kBlockWords; ++query) {
        for (size_t j = 0; j < 4; ++j)
          bytes[j][query] = reinterpret_cast<const uint8_t*>(words[i])[(4 * query) + j];
      }
      for (size_t j = 0; j < 4; ++j) std::memcpy(to[(4 * i) + j] + first, bytes[j], kBlockWords);
    }
  }
}

// A task is a strip of the columns, for all the rows.
void add_strips(Workers& workers, const XorProduct& product) {
  const BatchBits order(product, product.rows);
  const Rows<uint8_t> bits{workers.shared_scratch().get<uint8_t>(order.bytes), order.stride};
  workers.for_each(divide_up(product.rows, kSliceRows), 1 + (1024 / order.queries),
                   [&](size_t slice, Scratch& /*scratch*/) {
                     transpose_slice(workers.isa(), product, slice * kSliceRows,
                                     {bits[slice * kSliceRows / 8], bits.stride});
                   });
  workers.for_each(divide_up(product.columns, kXorColumns),
                   1 + (4096 * kXorRowUnit / (product.rows * order.queries + 1)),
                   [&](size_t strip, Scratch& scratch) {
                     const size_t left = strip * kXorColumns;
                     workers.isa().xor_strip(
                         {product.matrix.data + left, product.matrix.stride, product.rows,
                          std::min(kXorColumns, product.columns - left), bits.data, bits.stride,
                          product.batch, product.sums.data + left, product.sums.stride,
                          scratch.get<uint8_t>(order.queries * kXorColumns)});
                   });
}

// Narrow rows have too few strips to share among threads, so a task is a range of the rows, with
// sums of its own. It takes a band at a time, which all strips but the first find in the
// second-level cache.
void add_narrow_rows(Workers& workers, const XorProduct& product) {
  const size_t band_rows = round_up(kCachedBytes / product.columns, kSliceRows);
  const size_t task_rows = round_up(divide_up(product.rows, 4 * workers.threads()), band_rows);
  const BatchBits order(product, band_rows);
  std::mutex merging;
  workers.for_each(divide_up(product.rows, task_rows), 1, [&](size_t task, Scratch& scratch) {
    const size_t sum_bytes = product.batch * product.columns;
    const Rows<uint8_t> bits{
        scratch.get<uint8_t>(order.bytes + sum_bytes + (order.queries * kXorColumns)),
        order.stride};
    const Rows<uint8_t> sums{bits.data + order.bytes, product.columns};
    std::fill_n(sums.data, sum_bytes, 0);
    const size_t end = std::min(product.rows, (task + 1) * task_rows);
    for (size_t top = task * task_rows; top < end; top += band_rows) {
      const size_t rows = std::min(band_rows, end - top);
      for (size_t done = 0; done < rows; done += kSliceRows)
        transpose_slice(workers.isa(), product, top + done, {bits[done / 8], bits.stride});
      for (size_t left = 0; left < product.columns; left += kXorColumns) {
        workers.isa().xor_strip({product.matrix[top] + left, product.matrix.stride, rows,
                                 std::min(kXorColumns, product.columns - left), bits.data,
                                 bits.stride, product.batch, sums.data + left, sums.stride,
                                 sums.data + sum_bytes});
      }
    }
    const std::scoped_lock lock(merging);
    for (size_t query = 0; query < product.batch; ++query)
      xor_into({product.sums[query], product.columns}, {sums[query], product.columns});
  });
}

}  // namespace

void xor_product(Workers& workers, const XorProduct& product) {
  if (product.batch < large_batch(product.columns)) {
    add_selected_rows(workers, product);
  } else {
    (product.columns <= kWidestNarrowRow ? add_narrow_rows : add_strips)(workers, product);
  }
}

// Under a bound of all ones, an attempt at uniform residues is the plain key stream.
void expand_keys(Workers& workers, const KeyStreams& streams) {
  constexpr size_t kWords = kBlockWords * kChachaWords;
  workers.for_each(streams.count, 1 + (512 / streams.blocks), [&](size_t i, Scratch& /*scratch*/) {
    for (uint32_t first = 0; first < streams.blocks; first += kBlockWords) {
      alignas(64) std::array<uint32_t, kWords> transposed;
      alignas(64) std::array<uint32_t, kWords> words;
      workers.isa().poly.attempt_uniform(transposed.data(), streams.keys[i], first, streams.nonce,
                                         UINT32_MAX);
      workers.isa().poly.transpose_block(words.data(), kChachaWords, transposed.data(),
                                         kBlockWords);
      std::copy_n(words.data(), std::min(kWords, (streams.blocks - first) * kChachaWords),
                  streams.to[i] + (size_t{first} * kChachaWords));
    }
  });
}

}  // namespace blindfetch::cpu
