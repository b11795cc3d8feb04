#include "kernels/cpu/panel_matrix.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>

#include "kernels/cpu/panels.h"

namespace blindfetch::cpu {
namespace {

// Stores one panel's part of up to four rows, as a quad.
void interleave(uint32_t* to, const uint8_t* from, size_t stride, size_t rows, size_t columns) {
#ifdef __SSE2__
  // Neighbouring panels lie far apart, and stores that go round the caches need not read them
  // first. That doubles the speed; wider vectors add nothing.
  if (rows == 4 && columns == kPanelColumns) {
    auto* quads = reinterpret_cast<__m128i*>(to);
    __m128i parts[4][4];
    for (size_t i = 0; i < 16; ++i) {
      parts[i % 4][i / 4] =
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + (i / 4 * stride)) + (i % 4));
    }
    for (const auto& [a, b, c, d] : parts) {
      const __m128i low[2]{_mm_unpacklo_epi8(a, b), _mm_unpacklo_epi8(c, d)};
      const __m128i high[2]{_mm_unpackhi_epi8(a, b), _mm_unpackhi_epi8(c, d)};
      _mm_stream_si128(quads++, _mm_unpacklo_epi16(low[0], low[1]));
      _mm_stream_si128(quads++, _mm_unpackhi_epi16(low[0], low[1]));
      _mm_stream_si128(quads++, _mm_unpacklo_epi16(high[0], high[1]));
      _mm_stream_si128(quads++, _mm_unpackhi_epi16(high[0], high[1]));
    }
    return;
  }
#endif
  auto* bytes = reinterpret_cast<uint8_t*>(to);
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < rows; ++row) {
      bytes[(4 * column) + row] = from[(row * stride) + column];
    }
  }
}

// Copies `rows` rows of sixteen columns so that each column is contiguous, zeros past the end.
void gather_columns(const IsaKernels& isa, const Panels& panels, size_t first_row, size_t rows,
                    size_t column, Rows<uint32_t> to) {
  const size_t stored = std::min(rows, panels.rows() - first_row);
  for (size_t row = 0; row < stored; row += 4 * kBlockWords) {
    isa.poly.transpose_block(to[0] + (row / 4), to.stride, panels.quad(first_row + row, column),
                             kPanelColumns);
  }
  for (size_t i = 0; i < kBlockWords; ++i) std::fill(to[i] + (stored / 4), to[i] + (rows / 4), 0);
}

}  // namespace

// The word product reads a whole band of every panel, the last one too.
size_t matrix_bytes(size_t rows, size_t columns) {
  return (stored_rows(rows) * round_up(columns, kPanelColumns)) +
         (rows < kBandRows ? kBandBytes : 0);
}

void write_rows(Workers& workers, ByteMatrix& matrix, size_t first_row, ByteView rows) {
  const Panels panels(matrix);
  const size_t count = rows.size() / matrix.columns;
  const size_t grain = divide_up(kMiB / 16, matrix.columns);
  workers.for_each(divide_up(count, 4), grain, [&](size_t quad, Scratch& /*scratch*/) {
    const size_t row = 4 * quad;
    const size_t width = matrix.columns;
    for (size_t column = 0; column < width; column += kPanelColumns) {
      interleave(panels.quad(first_row + row, column), &rows[(row * width) + column], width,
                 std::min<size_t>(4, count - row), std::min(kPanelColumns, width - column));
    }
#ifdef __SSE2__
    _mm_sfence();  // for other threads to see those stores
#endif
  });
}

void add_blocks(Workers& workers, const ByteMatrix& to, std::span<const ByteMatrix> terms) {
  const auto panel_of = [](const ByteMatrix& block, size_t panel) {
    return ByteSpan(reinterpret_cast<uint8_t*>(Panels(block).quad(0, panel * kPanelColumns)),
                    block.rows * kPanelColumns);
  };
  workers.for_each(to.columns / kPanelColumns, 1, [&](size_t panel, Scratch& /*scratch*/) {
    const ByteSpan sum = panel_of(to, panel);
    std::ranges::copy(panel_of(terms[0], panel), sum.begin());
    for (const ByteMatrix& term : terms.subspan(1)) xor_into(sum, panel_of(term, panel));
  });
}

void column_product(Workers& workers, const RingView& ring, const Polys& to,
                    const ByteMatrix& matrix, size_t first_column, const Polys& factors,
                    Output output) {
  const Panels panels(matrix);
  const size_t degree = ring.degree();
  const size_t stride = (degree / 4) + kBlockWords;  // padded to spread over the cache's sets
  workers.for_each(divide_up(to.count(), kBlockWords), 1, [&](size_t task, Scratch& scratch) {
    const size_t first = task * kBlockWords;
    const size_t count = std::min(kBlockWords, to.count() - first);
    auto* work = scratch.get<uint32_t>(degree + (kBlockWords * stride));
    const Rows<uint32_t> columns{work + degree, stride};
    std::array<uint32_t*, kBlockWords> sums{};
    for (size_t i = 0; i < count; ++i) {
      sums[i] = to.at((first + i) / to.columns, (first + i) % to.columns);
      if (output == Output::kAssign) std::fill_n(sums[i], ring.poly_words(), 0);
    }
    for (size_t block = 0; block * degree < matrix.rows; ++block) {
      gather_columns(workers.isa(), panels, block * degree, degree, first_column + first, columns);
      for (size_t p = 0; p < ring.prime_count; ++p) {
        const uint32_t* factor = factors.at(0, block) + (p * degree);
        for (size_t i = 0; i < count; ++i) {
          workers.isa().add_byte_product({degree, ring.primes[p].value, ring.roots(p)},
                                         sums[i] + (p * degree),
                                         reinterpret_cast<const int8_t*>(columns[i]),
                                         {factor, factor + ring.poly_words()}, work);
        }
      }
    }
  });
}

}  // namespace blindfetch::cpu
