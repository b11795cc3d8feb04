#include "kernels/cpu/xor_product.h"

#include <array>
#include <bit>
#include <mutex>

#include "base/bytes.h"
#include "kernels/chacha.h"

namespace blindfetch::cpu {
namespace {

// From this many queries, sharing work among them pays for reading every row.
constexpr size_t kLargeBatch = 16;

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
  // Queries take a band in turn, which all but the first find in the second-level cache.
  const size_t band_rows = product.batch == 1 ? kSliceRows : 32;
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

void add_strips(Workers& workers, const XorProduct& product) {
  const size_t queries = round_up(product.batch, kXorQueryUnit);
  const size_t words = divide_up(product.rows, kXorRowUnit);
  // An odd number of lines, to spread a band's bits over the cache's sets.
  const size_t stride = round_up(queries, 128) + 64;
  const Rows<uint8_t> bits{workers.shared_scratch().get<uint8_t>(4 * words * stride), stride};
  workers.for_each(
      divide_up(queries, 64), 1 + (256 / words), [&](size_t line, Scratch& /*scratch*/) {
        const XorProduct local = product;  // a local copy cannot alias the output
        for (size_t i = 0; i < words; ++i) {
          uint8_t* to = bits[4 * i];
          for (size_t query = 64 * line; query < 64 * (line + 1); ++query) {
            const uint32_t word = query < local.batch ? selection_word(local, query, 32 * i) : 0;
            for (size_t j = 0; j < 4; ++j)
              to[(j * stride) + query] = static_cast<uint8_t>(word >> (8 * j));
          }
        }
      });
  workers.for_each(
      divide_up(product.columns, kXorColumns), 1 + (4096 / (words * queries)),
      [&](size_t strip, Scratch& scratch) {
        const size_t left = strip * kXorColumns;
        workers.isa().xor_strip({product.matrix.data + left, product.matrix.stride, product.rows,
                                 std::min(kXorColumns, product.columns - left), bits.data, stride,
                                 product.batch, product.sums.data + left, product.sums.stride,
                                 scratch.get<uint8_t>(queries * kXorColumns)});
      });
}

}  // namespace

void xor_product(Workers& workers, const XorProduct& product) {
  (product.batch < kLargeBatch ? add_selected_rows : add_strips)(workers, product);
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
