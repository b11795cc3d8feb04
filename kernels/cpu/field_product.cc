#include "kernels/cpu/field_product.h"

#include "kernels/cpu/panels.h"
#include "kernels/gf256.h"

namespace blindfetch::cpu {
namespace {

// Both sides are linear in each byte, so it is enough that they agree on single bits.
static_assert([] {
  for (uint32_t bits = 0; bits < 64; ++bits) {
    const uint32_t a = 1U << (bits / 8);
    const uint32_t b = 1U << (bits % 8);
    uint32_t sum = 0;
    for (const auto [mask, weight] : kBitProducts)
      sum ^= (a & mask) != 0 && (b & mask) != 0 ? weight : 0U;
    if (sum != gf256::multiply(a, b)) return false;
  }
  return true;
}());

struct Operands {
  const uint8_t* band(size_t term, size_t panel, size_t index) const {
    return reinterpret_cast<const uint8_t*>(terms[term].band(panel, index));
  }

  // Copies one query's factors for a band, with zeros past the last row.
  void copy_factors(uint8_t* to, size_t query, size_t band) const {
    const size_t top = band * kBandRows;
    std::fill(std::copy_n(factors[query] + top, std::min(kBandRows, rows - top), to),
              to + kBandRows, 0);
  }

  std::vector<Panels> terms;
  size_t rows;
  size_t bands;
  size_t panels;
  size_t batch;
  Rows<const uint8_t> factors;
  std::span<const Rows<uint8_t>> sums;
};

// Multiplies the bytes as they lie. A task is a few panels.
void multiply_bytes(Workers& workers, const Operands& given) {
  constexpr size_t kLeastPairedBatch = 32;
  const size_t band_factors = given.batch * kBandRows;
  auto* by_band = workers.shared_scratch().get<uint8_t>(given.bands * band_factors);
  workers.for_each(given.batch, 1 + (kMiB / given.rows), [&](size_t query, Scratch& /*scratch*/) {
    for (size_t band = 0; band < given.bands; ++band)
      given.copy_factors(by_band + (band * band_factors) + (query * kBandRows), query, band);
  });
  const IsaKernels& isa = workers.isa();
  // Pairing a band's factors takes a tenth as long as one panel's product, so panels share it.
  const bool pairs = isa.pair_factors != nullptr && given.batch >= kLeastPairedBatch;
  const size_t shared =
      pairs ? std::clamp<size_t>(given.panels / (4 * workers.threads()), 1, 16) : 1;
  const size_t grain = 1 + (16 * kKiB / (shared * given.rows * (given.batch + 8) / 8));
  workers.for_each(divide_up(given.panels, shared), grain, [&](size_t task, Scratch& scratch) {
    auto* offsets = scratch.get<uint16_t>(
        pairs ? round_up(given.batch, kPairedGroupQueries) / 2 * kPairOffsets : 0);
    FieldBand product{.term_count = given.terms.size(),
                      .batch = given.batch,
                      .output_count = given.sums.size(),
                      .prefetches_scan = isa.prefetches_scan};
    for (size_t band = 0; band < given.bands; ++band) {
      product.quads = std::min(kBandQuads, 2 * divide_up(given.rows - (band * kBandRows), 8));
      product.factors = by_band + (band * band_factors);
      if (pairs) isa.pair_factors(offsets, product.factors, given.batch);
      for (size_t panel = task * shared; panel < std::min(given.panels, (task + 1) * shared);
           ++panel) {
        for (size_t i = 0; i < given.sums.size(); ++i)
          product.outputs[i] = {given.sums[i].data + (panel * kPanelColumns), given.sums[i].stride};
        for (size_t i = 0; i < given.terms.size(); ++i) {
          product.terms[i] = given.band(i, panel, band);
          product.next_terms[i] = band + 1 < given.bands
                                      ? given.band(i, panel, band + 1)
                                      : given.band(i, std::min(panel + 1, given.panels - 1), 0);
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

// Writes a band's factors as a matrix with `padded` columns, one for each query and then zeros.
void arrange_factors(const IsaKernels& isa, const Operands& given, size_t band, uint32_t* panels,
                     size_t padded) {
  for (size_t first = 0; first < padded; first += kBlockWords) {
    alignas(64) uint32_t words[kBlockWords][kBandQuads] = {};
    for (size_t i = 0; i < kBlockWords && first + i < given.batch; ++i)
      given.copy_factors(reinterpret_cast<uint8_t*>(words[i]), first + i, band);
    uint32_t* to =
        panels + (first / kPanelColumns * kPanelColumns * kBandQuads) + (first % kPanelColumns);
    for (size_t quad = 0; quad < kBandQuads; quad += kBlockWords)
      isa.poly.transpose_block(to + (quad * kPanelColumns), kPanelColumns, words[0] + quad,
                               kBandQuads);
  }
}

// Multiplies a range of the bands. A task is a strip.
void multiply_slices(Workers& workers, const Operands& given, size_t first, size_t end) {
  const SlicedKernels& kernels = workers.isa().sliced;
  const size_t padded = round_up(given.batch, kSlicedQueryUnit);
  const Rows<uint8_t> factors{
      workers.shared_scratch().get<uint8_t>((end - first) * padded * kSlicedFactorBytes),
      padded * kSlicedFactorBytes};
  workers.for_each(end - first, 1, [&](size_t index, Scratch& scratch) {
    auto* panels = scratch.get<uint32_t>(padded * kBandQuads);
    arrange_factors(workers.isa(), given, first + index, panels, padded);
    kernels.slice_factors(factors[index], panels, padded);
  });
  workers.for_each(divide_up(given.panels, kStripPanels), 1, [&](size_t strip, Scratch& scratch) {
    const size_t left = strip * kStripPanels;
    const size_t panels = std::min(kStripPanels, given.panels - left);
    SlicedBand product{
        .term_count = given.terms.size(), .batch = given.batch, .padded_batch = padded};
    product.slices = scratch.get<uint8_t>((kBitProductCount * kSliceStride) +
                                          (padded * (kSlicedSumBytes + kStripColumns)));
    product.sums = product.slices + (kBitProductCount * kSliceStride);
    const Rows<uint8_t> results{std::fill_n(product.sums, padded * kSlicedSumBytes, 0),
                                kStripColumns};
    // The last strip takes its first panel again in the place of those that it lacks.
    for (size_t i = 0; i < panels; ++i)
      product.panels[i] = static_cast<size_t>(given.band(0, i, 0) - given.band(0, 0, 0));
    const size_t next_strip =
        left + (2 * kStripPanels) <= given.panels ? left + kStripPanels : left;
    for (size_t band = first; band < end; ++band) {
      product.factors = factors[band - first];
      for (size_t i = 0; i < given.terms.size(); ++i) {
        product.terms[i] = given.band(i, left, band);
        product.next_terms[i] =
            band + 1 < end ? given.band(i, left, band + 1) : given.band(i, next_strip, first);
      }
      kernels.multiply(product);
    }
    kernels.combine(results.data, product.sums, padded);
    const size_t columns = panels * kPanelColumns;
    for (const Rows<uint8_t>& sums : given.sums) {
      for (size_t query = 0; query < given.batch; ++query) {
        // The processor's own prefetcher does not cross to the next query's page.
        const uint8_t* later = sums[std::min(query + 8, given.batch - 1)] + (left * kPanelColumns);
        for (size_t at = 0; at < columns; at += kPanelColumns) __builtin_prefetch(later + at, 1);
        xor_into({sums[query] + (left * kPanelColumns), columns}, {results[query], columns});
      }
    }
  });
}

// Slicing the matrix pays for enough queries, and slicing the factors for enough panels; the
// numbers were measured on Zen 5. Part of a band costs a whole one, and each thread needs a strip.
bool should_slice(const Workers& workers, const Operands& given) {
  const SlicedKernels& kernels = workers.isa().sliced;
  const bool pays = given.batch >= 64 && given.panels >= 32 &&
                    5 * given.rows >= 4 * given.bands * kBandRows &&
                    divide_up(given.panels, kStripPanels) >= workers.threads();
  return kernels.multiply != nullptr && (pays || kernels.takes_every_shape);
}

}  // namespace

void field_product(Workers& workers, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) {
  const Panels first(terms[0]);
  const Operands given{{terms.begin(), terms.end()},
                       terms[0].rows,
                       first.bands(),
                       first.count(),
                       batch,
                       factors,
                       sums};
  if (!should_slice(workers, given)) {
    multiply_bytes(workers, given);
    return;
  }
  // Every strip reads the sliced factors of these bands, so they should stay in a cache.
  constexpr size_t kBandsAtOnce = 32;
  for (size_t band = 0; band < given.bands; band += kBandsAtOnce)
    multiply_slices(workers, given, band, std::min(given.bands, band + kBandsAtOnce));
}

}  // namespace blindfetch::cpu
