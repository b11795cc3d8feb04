#include "kernels/cpu/ring_matrix.h"

#include <array>

#include "kernels/cpu/bit_fields.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kLineBytes = kLineWords * sizeof(uint32_t);

size_t band_rows(const RingMatrix& matrix, size_t top) {
  return std::min(kRingBandRows, matrix.rows - top);
}

size_t line_stride(const RingMatrix& matrix) { return matrix.rows * matrix.columns * kLineWords; }

// The first line of a polynomial.
uint32_t* entry(const RingMatrix& matrix, size_t row, size_t column) {
  const size_t top = row / kRingBandRows * kRingBandRows;
  return matrix.data +
         (((top * matrix.columns) + (column * band_rows(matrix, top)) + row - top) * kLineWords);
}

// Copies one line of some rows of every vector, in the order that RingBand describes. Each comes
// from a different page, where the processor's own prefetcher does not look.
void gather(uint32_t* to, const Polys& vectors, size_t start, size_t top, size_t rows) {
  const ptrdiff_t ahead = 24 * vectors.column_stride;
  for (size_t pair = 0; pair < vectors.rows; pair += 2) {
    for (size_t i = 0; i < 2 * rows; ++i, to += kLineWords) {
      const uint32_t* line = vectors.at(pair + (i % 2), top + (i / 2)) + start;
      __builtin_prefetch(line + ahead);
      std::memcpy(to, line, kLineBytes);
    }
  }
}

}  // namespace

void write_plaintexts(Workers& workers, const RingView& ring, const RingMatrix& matrix,
                      size_t first_row, size_t first_column, const Plaintexts& plaintexts) {
  // A strip of rows is transformed and then spread over the lines, in runs of that many.
  constexpr size_t kStrip = 16;
  const size_t degree = ring.degree();
  const size_t stride = degree + kLineWords;  // padded to spread over the cache's sets
  const size_t strips = divide_up(plaintexts.rows, kStrip);
  workers.for_each(strips * plaintexts.columns(), 1, [&](size_t task, Scratch& scratch) {
    const size_t column = task / strips;
    const size_t top = task % strips * kStrip;
    const size_t count = std::min(kStrip, plaintexts.rows - top);
    const Rows<uint32_t> fields{scratch.get<uint32_t>(2 * kStrip * stride), stride};
    const Rows<uint32_t> residues{fields[kStrip], stride};
    std::array<uint32_t*, kStrip> to{};
    for (size_t i = 0; i < count; ++i) {
      unpack_row(workers.isa().poly, {1, degree, plaintexts.bits, 0}, fields[i],
                 plaintexts.at(top + i, column, degree));
      to[i] = entry(matrix, first_row + top + i, first_column + column);
    }
    for (size_t p = 0, offset = 0; p < ring.prime_count; ++p) {
      for (size_t i = 0; i < count; ++i) {
        workers.isa().poly.lift({degree, ring.primes[p].value, ring.roots(p)}, residues[i],
                                fields[i], 1U << plaintexts.bits);
      }
      for (size_t at = 0; at < degree; at += kLineWords, offset += line_stride(matrix)) {
        for (size_t i = 0; i < count; ++i) {
          __builtin_prefetch(to[i] + offset + (2 * line_stride(matrix)), 1);
          std::memcpy(to[i] + offset, residues[i] + at, kLineBytes);
        }
      }
    }
  });
}

void ring_product(Workers& workers, const RingView& ring, const Polys& to, const Polys& vectors,
                  const RingMatrix& matrix, Output output) {
  const size_t lines = ring.poly_words() / kLineWords;
  const size_t gathered = to.rows * kRingBandRows * kLineWords;
  const size_t carried = matrix.rows > kRingBandRows ? to.count() * kLineWords : 0;
  const Polys rows{vectors.data, to.rows, matrix.rows, vectors.row_stride, vectors.column_stride};
  // Neighbouring lines share pages of the vectors and of the result, so a thread takes several.
  const size_t grain = std::clamp<size_t>(lines / (4 * workers.threads()), 1, 16);
  workers.for_each(lines, grain, [&](size_t line, Scratch& scratch) {
    const size_t start = line * kLineWords;
    const Prime& prime = ring.primes[start / ring.degree()];
    auto* sums = scratch.get<uint64_t>(carried + (gathered / 2));
    auto* near = reinterpret_cast<uint32_t*>(sums + carried);
    for (size_t top = 0; top < matrix.rows; top += kRingBandRows) {
      const size_t height = band_rows(matrix, top);
      gather(near, rows, start, top, height);
      workers.isa().ring_product(
          {entry(matrix, top, 0) + (line * line_stride(matrix)), height, matrix.columns, near,
           to.rows / 2, prime.value, prime.lazy_terms, sums, top,
           top + height == matrix.rows ? to.data + start : nullptr, to.row_stride, to.column_stride,
           output == Output::kAdd, workers.isa().prefetches_ring_to_first_level});
    }
  });
}

}  // namespace blindfetch::cpu
