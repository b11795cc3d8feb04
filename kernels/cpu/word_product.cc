#include "kernels/cpu/word_product.h"

#include <array>

#include "kernels/cpu/panels.h"

namespace blindfetch::cpu {
namespace {

// Writes the limbs of one query's words for a band, with zeros past the last row.
void split_band(const IsaKernels& isa, uint32_t* to, const uint32_t* words, size_t rows,
                size_t band) {
  const size_t first = band * kBandRows;
  if (first + kBandRows <= rows) {
    isa.split_words(to, words + first);
  } else {
    std::array<uint32_t, kBandRows> padded{};
    std::copy_n(words + first, rows - first, padded.begin());
    isa.split_words(to, padded.data());
  }
}

// Returns a batch's limbs, band by band, so that a band's product reads them in one run.
Rows<const uint32_t> split_batch(Workers& workers, size_t rows, size_t batch,
                                 Rows<const uint32_t> words) {
  const size_t bands = divide_up(rows, kBandRows);
  const Rows<uint32_t> limbs{workers.shared_scratch().get<uint32_t>(bands * batch * kBandRows),
                             batch * kBandRows};
  workers.for_each(bands * batch, 1024, [&](size_t index, Scratch& /*scratch*/) {
    const size_t query = index / bands;
    const size_t band = index % bands;
    split_band(workers.isa(), limbs[band] + (query * kBandRows), words[query], rows, band);
  });
  return {limbs.data, limbs.stride};
}

// Strassen's algorithm takes whole groups of queries. One or two left over cost less in the plain
// product than padded to a group.
struct StrassenBatch {
  explicit StrassenBatch(size_t batch)
      : plain(batch % kStrassenQueryUnit <= 2 ? batch % kStrassenQueryUnit : 0),
        grouped(batch - plain),
        padded(round_up(grouped, kStrassenQueryUnit)) {}

  // Returns where the plain product's limbs start, among those of a band.
  size_t plain_limbs() const { return padded * kStrassenLimbWords; }

  size_t plain;  // the last queries
  size_t grouped;
  size_t padded;
};

Rows<const uint32_t> split_for_strassen(Workers& workers, size_t rows, const StrassenBatch& batch,
                                        Rows<const uint32_t> words) {
  const size_t bands = divide_up(rows, kBandRows);
  const size_t stride = batch.plain_limbs() + (batch.plain * kBandRows);
  const Rows<uint32_t> limbs{workers.shared_scratch().get<uint32_t>(bands * stride), stride};
  workers.for_each(bands, 1, [&](size_t band, Scratch& scratch) {
    const size_t first = band * kBandRows;
    auto* gathered = scratch.get<uint32_t>(batch.padded * kBandRows);
    std::fill_n(gathered, batch.padded * kBandRows, 0);
    for (size_t query = 0; query < batch.grouped; ++query) {
      std::copy_n(words[query] + first, std::min(kBandRows, rows - first),
                  gathered + (query * kBandRows));
    }
    workers.isa().split_for_strassen(limbs[band], gathered, batch.padded);
    for (size_t i = 0; i < batch.plain; ++i) {
      split_band(workers.isa(), limbs[band] + batch.plain_limbs() + (i * kBandRows),
                 words[batch.grouped + i], rows, band);
    }
  });
  return {limbs.data, stride};
}

template <class Sum>
void plain_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                   Rows<const uint32_t> words, Rows<Sum> sums,
                   void (*kernel)(const BandProduct<Sum>&)) {
  const Panels panels(matrix);
  const Rows<const uint32_t> limbs = split_batch(workers, matrix.rows, batch, words);
  // A small batch reads one panel from end to end. A large one's limbs outgrow the cache, so
  // several panels use each band of them while it is there.
  const size_t width =
      std::clamp<size_t>(std::min(batch / 4, panels.count() / (2 * workers.threads())), 1, 8);
  const size_t panel_sums = batch * kPanelColumns;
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
      kernel({band_at(step), band_at(std::min(step + 1, steps - 1)), limbs[step / count], batch,
              local + (step % count * panel_sums), workers.isa().prefetches_scan});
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

void strassen_product(Workers& workers, const ByteMatrix& matrix, const StrassenBatch& batch,
                      Rows<const uint32_t> words, Rows<uint32_t> sums) {
  constexpr size_t kColumns = 2 * kPanelColumns;
  const IsaKernels& isa = workers.isa();
  const Panels panels(matrix);
  const Rows<const uint32_t> limbs = split_for_strassen(workers, matrix.rows, batch, words);
  // The last band is followed by the next pair's first. An odd last panel pairs with itself.
  const auto band_at = [&](size_t panel, size_t band) {
    return panels.band(std::min(panel + (band / panels.bands() * 2), panels.count() - 1),
                       band % panels.bands());
  };
  workers.for_each(divide_up(panels.count(), 2), 4, [&](size_t pair, Scratch& scratch) {
    const size_t local_words = (batch.plain + batch.padded) * kColumns;
    const Rows<uint32_t> local{
        scratch.get<uint32_t>(local_words + (batch.padded * kStrassenProductWords)), kColumns};
    uint32_t* products = local.data + local_words;
    const size_t start = pair * kColumns;
    const size_t columns = std::min(kColumns, matrix.columns - start);
    // Local sums stand in for the plain queries', and for all where there is padding.
    const bool is_whole = batch.padded == batch.grouped && columns == kColumns;
    const size_t first_local = is_whole ? batch.grouped : 0;
    std::fill(local[first_local], products, 0);
    for (size_t band = 0, left = 2 * pair; band < panels.bands(); ++band) {
      const StrassenBands bands{{band_at(left, band), band_at(left + 1, band)},
                                {band_at(left, band + 1), band_at(left + 1, band + 1)},
                                limbs[band],
                                batch.padded,
                                products,
                                band == 0};
      isa.strassen_products(bands);
      for (size_t i = 0; i < batch.plain; ++i) {
        uint32_t* to = local[batch.grouped + i];
        isa.word_product_of_pair({{bands.bands[0], bands.bands[1]},
                                  limbs[band] + batch.plain_limbs() + (i * kBandRows),
                                  {to, to + kPanelColumns}});
      }
    }
    const Rows<uint32_t> to = is_whole ? Rows<uint32_t>{sums[0] + start, sums.stride} : local;
    isa.combine_products(to.data, to.stride, products, batch.padded);
    for (size_t query = first_local; query < batch.grouped + batch.plain; ++query) {
      for (size_t i = 0; i < columns; ++i) sums[query][start + i] += local[query][i];
    }
  });
}

// Computes the word product of one query. The second panel of a pair is half the matrix further on,
// so each task continues both streams of reads where the previous task left them.
void scan_in_pairs(Workers& workers, const ByteMatrix& matrix, Rows<const uint32_t> words,
                   uint32_t* sums) {
  const Panels panels(matrix);
  const Rows<const uint32_t> limbs = split_batch(workers, matrix.rows, 1, words);
  const size_t pairs = panels.count() / 2;
  workers.for_each(pairs, 1, [&](size_t first, Scratch& /*scratch*/) {
    const size_t second = first + pairs;
    for (size_t band = 0; band < panels.bands(); ++band) {
      workers.isa().word_product_of_pair(
          {{panels.band(first, band), panels.band(second, band)},
           limbs[band],
           {sums + (first * kPanelColumns), sums + (second * kPanelColumns)}});
    }
  });
}

}  // namespace

void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums) {
  // Below these sizes, Strassen's sums of the matrix or of the words cost more than they save.
  constexpr size_t kLeastStrassenBatch = 20;
  constexpr size_t kLeastStrassenColumns = 512;
  if (workers.isa().strassen_products != nullptr && batch >= kLeastStrassenBatch &&
      matrix.columns >= kLeastStrassenColumns) {
    strassen_product(workers, matrix, StrassenBatch(batch), words, sums);
  } else if (batch == 1 && workers.isa().word_product_of_pair != nullptr &&
             matrix.columns % (2 * kPanelColumns) == 0) {
    scan_in_pairs(workers, matrix, words, sums[0]);
  } else {
    plain_product(workers, matrix, batch, words, sums, workers.isa().word_product);
  }
}

void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums) {
  plain_product(workers, matrix, batch, words, sums, workers.isa().exact_word_product);
}

}  // namespace blindfetch::cpu
