#include "kernels/cpu/panel_matrix.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <atomic>

#include "kernels/elementwise.h"

namespace blindfetch::cpu {
namespace {

// Rows are padded to whole bands, and columns to whole panels. Less than a band is padded to pairs
// of quads only, or a few wide rows would take many times their size.
size_t stored_rows(size_t rows) { return round_up(rows, rows < kBandRows ? 8 : kBandRows); }

class Panels {
 public:
  explicit Panels(const ByteMatrix& matrix)
      : words_(matrix.memory.data<uint32_t>()),
        count_(divide_up(matrix.columns, kPanelColumns)),
        bands_(divide_up(matrix.rows, kBandRows)),
        quads_(stored_rows(matrix.whole_rows) / 4) {
    words_ = quad(matrix.top, matrix.left);
  }

  size_t count() const { return count_; }
  size_t bands() const { return bands_; }
  size_t rows() const { return 4 * quads_; }

  // The word that holds `row`, a multiple of 4, and the next three rows of a column.
  uint32_t* quad(size_t row, size_t column) const {
    const size_t quads_before = (column / kPanelColumns * quads_) + (row / 4);
    return words_ + (quads_before * kPanelColumns) + (column % kPanelColumns);
  }

  const int8_t* band(size_t panel, size_t band) const {
    return reinterpret_cast<const int8_t*>(quad(band * kBandRows, panel * kPanelColumns));
  }

 private:
  uint32_t* words_;
  size_t count_;
  size_t bands_;
  size_t quads_;  // from one panel to the next
};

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

// A batch's limbs, band by band, so that a band's product reads them in one run.
struct Limbs {
  Rows<const uint32_t> bands;
  size_t padded_batch;
};

Limbs split_batch(Workers& workers, size_t rows, size_t batch, Rows<const uint32_t> words) {
  const size_t bands = divide_up(rows, kBandRows);
  auto* limbs = workers.shared_scratch().get<uint32_t>(bands * batch * kBandRows);
  workers.for_each(bands * batch, 1024, [&](size_t index, Scratch& /*scratch*/) {
    const size_t query = index / bands;
    const size_t band = index % bands;
    const size_t first = band * kBandRows;
    uint32_t* to = limbs + (((band * batch) + query) * kBandRows);
    if (first + kBandRows <= rows) {
      workers.isa().split_words(to, words[query] + first);
    } else {
      std::array<uint32_t, kBandRows> padded{};
      std::copy_n(words[query] + first, rows - first, padded.begin());
      workers.isa().split_words(to, padded.data());
    }
  });
  return {{limbs, batch * kBandRows}, batch};
}

Limbs split_for_strassen(Workers& workers, size_t rows, size_t batch, Rows<const uint32_t> words) {
  const size_t bands = divide_up(rows, kBandRows);
  const size_t padded = round_up(batch, kStrassenQueryUnit);
  const size_t stride = padded * kStrassenLimbWords;
  auto* limbs = workers.shared_scratch().get<uint32_t>(bands * stride);
  workers.for_each(bands, 1, [&](size_t band, Scratch& scratch) {
    const size_t first = band * kBandRows;
    auto* gathered = scratch.get<uint32_t>(padded * kBandRows);
    std::fill_n(gathered, padded * kBandRows, 0);
    for (size_t query = 0; query < batch; ++query) {
      std::copy_n(words[query] + first, std::min(kBandRows, rows - first),
                  gathered + (query * kBandRows));
    }
    workers.isa().split_for_strassen(limbs + (band * stride), gathered, padded);
  });
  return {{limbs, stride}, padded};
}

template <class Sum>
void run_product(Workers& workers, const ByteMatrix& matrix, size_t batch, const Limbs& limbs,
                 Rows<Sum> sums, void (*kernel)(const BandProduct<Sum>&)) {
  const Panels panels(matrix);
  // A small batch reads one panel from end to end. A large one's limbs outgrow the cache, so
  // several panels use each band of them while it is there.
  const size_t width =
      std::clamp<size_t>(std::min(batch / 4, panels.count() / (2 * workers.threads())), 1, 8);
  const size_t panel_sums = limbs.padded_batch * kPanelColumns;
  workers.for_each(divide_up(panels.count(), width), 1, [&](size_t task, Scratch& scratch) {
    const size_t first = task * width;
    const size_t count = std::min(width, panels.count() - first);
    Sum* local = scratch.get<Sum>(count * panel_sums);
    std::fill_n(local, count * panel_sums, 0);
    const auto band_at = [&](size_t step) {
      return panels.band(first + (step % count), step / count);
    };
    const size_t steps = panels.bands() * count;
    for (size_t step = 0; step < steps; ++step) {
      kernel({band_at(step), band_at(std::min(step + 1, steps - 1)), limbs.bands[step / count],
              limbs.padded_batch, local + (step % count * panel_sums),
              workers.isa().prefetches_scan});
    }
    for (size_t panel = 0; panel < count; ++panel) {
      const size_t start = (first + panel) * kPanelColumns;
      const size_t columns = std::min(kPanelColumns, matrix.columns - start);
      for (size_t query = 0; query < batch; ++query) {
        const Sum* from = local + (panel * panel_sums) + (query * kPanelColumns);
        for (size_t i = 0; i < columns; ++i) sums[query][start + i] += from[i];
      }
    }
  });
}

// Computes the word product of one query. The second panel of a pair is half the matrix further on,
// so each task continues both streams of reads where the previous task left them.
void scan_in_pairs(Workers& workers, const ByteMatrix& matrix, Rows<const uint32_t> words,
                   uint32_t* sums) {
  const Panels panels(matrix);
  const Limbs limbs = split_batch(workers, matrix.rows, 1, words);
  const size_t pairs = panels.count() / 2;
  workers.for_each(pairs, 1, [&](size_t first, Scratch& /*scratch*/) {
    const size_t second = first + pairs;
    for (size_t band = 0; band < panels.bands(); ++band) {
      workers.isa().word_product_of_pair(
          {{panels.band(first, band), panels.band(second, band)},
           limbs.bands[band],
           {sums + (first * kPanelColumns), sums + (second * kPanelColumns)}});
    }
  });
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

bool write_planes(Workers& workers, const RingView& ring, ByteMatrix& matrix, size_t first_column,
                  const Polys& polys) {
  const Panels panels(matrix);
  const PrimePair pair = prime_pair(ring);
  const size_t quads = polys.columns / 4;
  std::atomic<bool> all_fit = true;
  workers.for_each(polys.rows * quads, 2, [&](size_t index, Scratch& /*scratch*/) {
    const size_t group = index / quads;
    const size_t row = index % quads * 4;
    bool fits = true;
    for (size_t k = 0; k < ring.degree(); ++k) {
      const elementwise::PlaneQuad quad(pair, ring.degree(), polys.at(group, row) + k,
                                        polys.column_stride);
      uint32_t* to = panels.quad(row, first_column + (group * ring.degree()) + k);
      for (size_t p = 0; p < 4; ++p) to[p * quads * kPanelColumns] = quad.planes[p];
      fits &= quad.fits;
    }
    if (!fits) all_fit = false;
  });
  return all_fit;
}

void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums) {
  // Below these sizes, Strassen's sums of the matrix or of the words cost more than they save.
  constexpr size_t kLeastStrassenBatch = 10;
  constexpr size_t kLeastStrassenColumns = 512;
  if (workers.isa().strassen_word_product != nullptr && batch >= kLeastStrassenBatch &&
      matrix.columns >= kLeastStrassenColumns) {
    run_product(workers, matrix, batch, split_for_strassen(workers, matrix.rows, batch, words),
                sums, workers.isa().strassen_word_product);
  } else if (batch == 1 && workers.isa().word_product_of_pair != nullptr &&
             matrix.columns % (2 * kPanelColumns) == 0) {
    scan_in_pairs(workers, matrix, words, sums[0]);
  } else {
    run_product(workers, matrix, batch, split_batch(workers, matrix.rows, batch, words), sums,
                workers.isa().word_product);
  }
}

void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums) {
  run_product(workers, matrix, batch, split_batch(workers, matrix.rows, batch, words), sums,
              workers.isa().exact_word_product);
}

void field_product(Workers& workers, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) {
  constexpr size_t kLeastPairedBatch = 32;
  const std::vector<Panels> panels(terms.begin(), terms.end());
  const size_t rows = terms[0].rows;
  const size_t bands = panels[0].bands();
  const size_t band_factors = batch * kBandRows;
  auto* by_band = workers.shared_scratch().get<uint8_t>(bands * band_factors);
  workers.for_each(batch, 1 + (kMiB / rows), [&](size_t query, Scratch& /*scratch*/) {
    for (size_t top = 0; top < rows; top += kBandRows) {
      uint8_t* to = by_band + (top * batch) + (query * kBandRows);
      std::fill(std::copy_n(factors[query] + top, std::min(kBandRows, rows - top), to),
                to + kBandRows, 0);
    }
  });
  const IsaKernels& isa = workers.isa();
  const size_t count = panels[0].count();
  // Pairing a band's factors takes a tenth as long as one panel's product, so panels share it.
  const bool pairs = isa.pair_factors != nullptr && batch >= kLeastPairedBatch;
  const size_t shared = pairs ? std::clamp<size_t>(count / (4 * workers.threads()), 1, 16) : 1;
  const size_t grain = 1 + (16 * kKiB / (shared * rows * (batch + 8) / 8));
  workers.for_each(divide_up(count, shared), grain, [&](size_t task, Scratch& scratch) {
    auto* offsets =
        scratch.get<uint16_t>(pairs ? round_up(batch, kPairedGroupQueries) / 2 * kPairOffsets : 0);
    FieldBand product{.term_count = terms.size(),
                      .batch = batch,
                      .output_count = sums.size(),
                      .prefetches_scan = isa.prefetches_scan};
    for (size_t band = 0; band < bands; ++band) {
      const bool last = band + 1 == bands;
      product.quads = std::min(kBandQuads, 2 * divide_up(rows - (band * kBandRows), 8));
      product.factors = by_band + (band * band_factors);
      if (pairs) isa.pair_factors(offsets, product.factors, batch);
      for (size_t panel = task * shared; panel < std::min(count, (task + 1) * shared); ++panel) {
        for (size_t i = 0; i < sums.size(); ++i) {
          product.outputs[i] = {sums[i].data + (panel * kPanelColumns), sums[i].stride};
        }
        for (size_t i = 0; i < terms.size(); ++i) {
          product.terms[i] = reinterpret_cast<const uint8_t*>(panels[i].band(panel, band));
          product.next_terms[i] = reinterpret_cast<const uint8_t*>(
              last ? panels[i].band(std::min(panel + 1, count - 1), 0)
                   : panels[i].band(panel, band + 1));
        }
        if (pairs) {
          isa.paired_field_product(product, offsets);
        } else {
          isa.field_product(product);
        }
      }
    }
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
