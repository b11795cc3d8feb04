// The inner loops that each instruction set supplies, and the memory order that they share.
//
// Files built with their own -m flags include this and no header with inline functions of external
// linkage: the linker could pick their copy for callers on a processor that cannot run it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/bit_products.h"

namespace blindfetch::cpu {

// A matrix is a sequence of panels of 64 columns. A panel is a sequence of quads: four rows,
// interleaved so that each column's four bytes form one word. Products take a band (256 rows) of a
// panel at a time, which stays in the first-level cache while every query of the batch reads it.
inline constexpr size_t kPanelColumns = 64;
inline constexpr size_t kQuadBytes = 4 * kPanelColumns;
inline constexpr size_t kBandRows = 256;
inline constexpr size_t kBandQuads = kBandRows / 4;
inline constexpr size_t kBandBytes = kBandRows * kPanelColumns;

// How far past the current band a product may prefetch.
inline constexpr size_t kPrefetchBytes = 4096;

// The operands of the word product of one band and a batch. Query q has kBandRows words at limbs +
// q * kBandRows, as `split_words` left them, and adds to kPanelColumns sums at sums + q *
// kPanelColumns.
template <class Sum>
struct BandProduct {
  const int8_t* band;
  const int8_t* next_band;  // to prefetch
  const uint32_t* limbs;
  size_t batch;
  Sum* sums;
  bool prefetches_scan;  // as in IsaKernels
};

// Under Strassen's algorithm, a batch is padded to a multiple of this many queries. Each has this
// many words of limbs for a band, and of the algorithm's products for a pair of panels.
inline constexpr size_t kStrassenQueryUnit = 4;
inline constexpr size_t kStrassenLimbWords = kBandRows / 16 * 49;
inline constexpr size_t kStrassenProductWords = 2 * kPanelColumns / 16 * 49;

// The operands of those products, for the same band of two panels.
struct StrassenBands {
  const int8_t* bands[2];
  const int8_t* next_bands[2];  // to prefetch
  const uint32_t* limbs;
  size_t batch;
  uint32_t* products;
  bool is_first;  // whether to write the products, or add to them
};

// The operands of the word product of one query and the same band of two panels.
struct BandPair {
  const int8_t* bands[2];
  const uint32_t* limbs;
  uint32_t* sums[2];
};

// The operands of the field product of one band and a batch. The band is the sum of `term_count`
// bands, each of `quads` quads, an even number. Query q has kBandRows bytes at factors + q *
// kBandRows.
struct FieldBand {
  struct Output {
    uint8_t* sums;  // 64 for the first query
    size_t stride;
  };

  const uint8_t* terms[8];
  const uint8_t* next_terms[8];
  size_t term_count;
  size_t quads;
  const uint8_t* factors;
  size_t batch;
  Output outputs[8];
  size_t output_count;
  bool prefetches_scan;
};

// Without GFNI, a large batch multiplies pairs of queries in the subfield, as subfield.h explains.
// It is padded to whole groups, and a pair's factors for one band are this many offsets in a table.
inline constexpr size_t kPairedGroupQueries = 8;
inline constexpr size_t kPairOffsets = 3 * kBandRows;

// The field product of a still larger batch is "sliced": it is one product of bit matrices for each
// entry of bit_products.h. It takes a strip of panels at a time, whose row of bits fills a cache
// line. Within the sizes given here, each instruction set has its own order of the bits.
inline constexpr size_t kStripPanels = 8;
inline constexpr size_t kStripColumns = kStripPanels * kPanelColumns;
inline constexpr size_t kSlicedQueryUnit = 64;

// A query's bytes of sliced factors for a band, and of sums for a strip.
inline constexpr size_t kSlicedFactorBytes = kBitProductCount * kBandRows / 8;
inline constexpr size_t kSlicedSumBytes = kBitProductCount * kStripColumns / 8;

// From one slice of a band to the next. It is padded to spread over the cache's sets.
inline constexpr size_t kSliceStride = (kBandRows + 1) * kStripColumns / 8;

// The operands of the sliced product of one whole band of a strip, which is the sum of `term_count`
// bands. The last three pointers are aligned to cache lines.
struct SlicedBand {
  const uint8_t* terms[8];       // in the strip's first panel
  const uint8_t* next_terms[8];  // to prefetch
  size_t term_count;
  size_t panels[kStripPanels];  // each one's distance in bytes from the first
  size_t batch;
  size_t padded_batch;  // a multiple of kSlicedQueryUnit
  const uint8_t* factors;
  uint8_t* slices;  // scratch, for kBitProductCount of them
  uint8_t* sums;
};

// The steps of the sliced product.
struct SlicedKernels {
  // Writes a band's factors as SlicedBand takes them. They are given as a matrix of one band, with
  // a column for each query.
  void (*slice_factors)(uint8_t* to, const uint32_t* panels, size_t padded_batch);
  // Adds one band's products to the sums, which start as zeros.
  void (*multiply)(const SlicedBand& band);
  // Turns the sums into kStripColumns bytes for each query.
  void (*combine)(uint8_t* to, const uint8_t* sums, size_t padded_batch);

  // Whether to slice even where that is slower, so that small tests reach these loops.
  bool takes_every_shape = false;
};

// The XOR product of a large batch takes a strip of columns at a time, so that the batch's sums
// stay in the second-level cache.
inline constexpr size_t kXorColumns = 128;
inline constexpr size_t kXorRowUnit = 32;
inline constexpr size_t kXorQueryUnit = 16;

// The operands of the XOR product of one strip of columns and a batch.
struct XorStrip {
  const uint8_t* matrix;
  size_t stride;
  size_t rows;
  size_t columns;  // kXorColumns, or half that
  // Query q's bits for rows 8r to 8r + 7 are at bits[r * bits_stride + q]. They are padded with
  // zeros to the units above.
  const uint8_t* bits;
  size_t bits_stride;
  size_t batch;
  uint8_t* sums;
  size_t sums_stride;
  uint8_t* scratch;  // kXorColumns bytes for each query, padding included
};

// How many rows past the last that `xor_rows` may prefetch.
inline constexpr size_t kXorRowsAhead = 20;

// The operands for expanding from 1 to kMostLeaves leaves of one key, as PointKeys has them.
struct LeafRange {
  const uint32_t* key;
  uint32_t levels;
  uint32_t first;
  uint32_t count;
  uint32_t* to;
};

inline constexpr uint32_t kMostLeaves = 256;

// Each byte's products in GF(2^8) with every low nibble, and then with every high one.
struct NibbleProducts {
  alignas(64) uint8_t of[256][32];
};
extern const NibbleProducts kNibbleProducts;

// The parameters for one polynomial's residues mod one prime. `roots` is a RingView table: `degree`
// roots, then their quotients.
struct Transform {
  size_t degree;
  uint32_t prime;
  const uint32_t* roots;
};

// A ring of two primes. The members after `degree` mean what those of PrimePair do.
struct TwoPrimes {
  size_t degree;
  uint32_t first;
  uint32_t second;
  uint32_t cover;
  uint32_t inverse;
  uint32_t inverse_quotient;
};

// A divisor of centred coefficients. Adding `lift` times its value makes each a positive x, whose
// quotient is about (x >> dropped) * reciprocal >> scale, a product of two words.
struct Gadget {
  uint64_t value;
  uint64_t lift;
  uint32_t dropped;
  uint32_t reciprocal;
  uint32_t scale;
};

// The format of one packed field. The members mean what those of BitFields do.
struct FieldFormat {
  uint32_t bits;
  uint32_t shift;
  uint32_t modulus;
};

// Residues to multiply by, and their quotients for `multiply_lazy`.
struct Factor {
  const uint32_t* values;
  const uint32_t* quotients;
};

// The sum a * a_factor + b * b_factor, word by word. `a` and `b` need not be reduced.
struct ProductPair {
  const uint32_t* a;
  Factor a_factor;
  const uint32_t* b;
  Factor b_factor;
};

// A ring matrix is cut into lines: the same 16 words of every polynomial. For one line, it is a
// sequence of bands of rows; a band is a sequence of columns; and a column is its rows' lines. So
// a product reads it from end to end, and four columns of a band stay in the first-level cache.
inline constexpr size_t kLineWords = 16;
inline constexpr size_t kRingBandRows = 64;

// The operands of the ring product of one line of one band, and pairs of vectors.
struct RingBand {
  const uint32_t* matrix;
  size_t rows;
  size_t columns;
  const uint32_t* vectors;  // for each pair, for each row, its two lines
  size_t pairs;
  uint32_t prime;
  uint32_t lazy_terms;
  uint64_t* sums;  // what one band leaves the next: a line for each vector and column
  size_t rows_before;
  // Set for the last band, which writes its reduced sums here. Strides are in words.
  uint32_t* to;
  ptrdiff_t vector_stride;
  ptrdiff_t column_stride;
  bool add;
  bool prefetches_to_first_level;  // as `prefetches_ring_to_first_level` in IsaKernels
};

// One term of ScatteredSums. Its polynomial is multiplied by the pair of factors with this index,
// and the products are added to the four pairs of sums with these indices.
struct ScatterTerm {
  uint32_t factor;
  uint32_t sums[4];
};

// The operands for adding one line of each of `count` terms to its sums.
struct ScatterLine {
  const ScatterTerm* terms;
  size_t count;
  const uint32_t* from;
  size_t from_stride;       // in words; kScatterAhead more terms may be prefetched
  const uint32_t* factors;  // for each of a pair, a line of values and then one of quotients
  uint32_t* sums;
  uint32_t prime;
  const uint32_t* next;  // the next line's factors and sums
  size_t next_lines;     // of them to prefetch for each term
};

inline constexpr size_t kScatterAhead = 16;

// The loops on single polynomials. They are all that a client calls, and a table of their own so
// that it links no others.
struct PolyKernels {
  const char* name;
  // Writes the transpose of a 16 x 16 block of words. Strides are in words.
  void (*transpose_block)(uint32_t* to, size_t to_stride, const uint32_t* from, size_t from_stride);

  // Does Device::unpack on a multiple of 16 fields. It may read up to kLineWords words past them.
  void (*unpack)(uint32_t* to, const uint8_t* from, size_t count, FieldFormat format);

  // The next four do what Device's functions of those names do, mod one prime.
  void (*ntt)(const Transform& transform, uint32_t* x);
  // `scale` points to 1 / degree and its quotient.
  void (*inverse_ntt)(const Transform& transform, uint32_t* x, Factor scale);
  void (*lift)(const Transform& transform, uint32_t* to, const uint32_t* from, uint32_t modulus);
  void (*multiply)(const Transform& transform, uint32_t* to, const uint32_t* from, Factor factor,
                   bool add);

  // Writes the quotients of Device::make_factors, mod one prime. `reciprocal` is 2^64 / prime,
  // rounded down.
  void (*make_quotients)(size_t degree, uint32_t* to, const uint32_t* from, uint32_t prime,
                         uint64_t reciprocal);

  // Does Device::switch_modulus on one polynomial. `fractions` has Prime::fraction for each prime.
  void (*switch_modulus)(size_t degree, uint32_t* to, const uint32_t* from,
                         const uint64_t* fractions, size_t primes, uint32_t bits);

  // Writes the first attempt (see uniform_block) at sixteen blocks of uniform residues, transposed.
  // Returns a bit for each block that needs another attempt.
  uint32_t (*attempt_uniform)(uint32_t* to, const uint32_t* seed, uint32_t first_block,
                              uint32_t index, uint32_t prime);
};

// All the loops of one instruction set.
struct IsaKernels {
  PolyKernels poly;

  // Returns the XOR of `count` words, a multiple of 64.
  uint32_t (*read)(const uint32_t* words, size_t count);

  // Rewrites kBandRows words as the limbs that the products read.
  void (*split_words)(uint32_t* limbs, const uint32_t* words);

  // These compute one band of the word product, mod 2^32 and over the integers.
  void (*word_product)(const BandProduct<uint32_t>& product);
  void (*exact_word_product)(const BandProduct<int64_t>& product);

  // Computes sums += NTT(bytes) * factor, with `degree` words of scratch.
  void (*add_byte_product)(const Transform& transform, uint32_t* sums, const int8_t* bytes,
                           Factor factor, uint32_t* scratch);

  // Does Device::round_to_digit on one polynomial.
  void (*round_to_digit)(const TwoPrimes& primes, uint32_t* residues, const Gadget& gadget);
  // Does Device::write_planes on kPanelColumns coefficients of four polynomials, which make one
  // quad of each plane. Strides are in words.
  bool (*write_planes)(const TwoPrimes& primes, uint32_t* to, size_t plane_stride,
                       const uint32_t* residues, ptrdiff_t stride);

  // The next four are the steps of Device::cmux. This writes the signed digits of second - first.
  void (*difference_digits)(size_t degree, uint32_t* to, const uint32_t* first,
                            const uint32_t* second, uint32_t base);
  // Writes the NTT, not reduced, of signed digits that are smaller in magnitude than the prime.
  // Meanwhile it prefetches `degree` words from `ahead`.
  void (*digit_ntt)(const Transform& transform, uint32_t* to, const uint32_t* digits,
                    const uint32_t* ahead);
  // Writes the inverse NTT of the sum, and prefetches likewise. `scale` is as for `inverse_ntt`.
  void (*inverse_ntt_of_products)(const Transform& transform, uint32_t* to, const ProductPair& sum,
                                  Factor scale, const uint32_t* ahead);
  // Switches a polynomial of two primes to 32 bits, and writes that plus `addends`.
  void (*add_switched)(size_t degree, uint32_t* to, const uint32_t* addends, const uint32_t* from,
                       const uint64_t* fractions);

  // Each of these three computes the part of its operation that its argument describes.
  void (*scatter)(const ScatterLine& line);

  void (*ring_product)(const RingBand& band);

  void (*field_product)(const FieldBand& band);

  // Either both of these are null or neither. The first turns a band's factors into the offsets of
  // their pairs, and the second is `field_product` with those in place of `band.factors`.
  void (*pair_factors)(uint16_t* offsets, const uint8_t* factors, size_t batch);
  void (*paired_field_product)(const FieldBand& band, const uint16_t* offsets);

  // Its functions are null if the instruction set has no sliced product.
  SlicedKernels sliced;

  // XORs `columns` bytes of each of `count` rows into `sum`. `rows` must have kXorRowsAhead more
  // pointers, which are only prefetched.
  void (*xor_rows)(uint8_t* sum, const uint8_t* const* rows, size_t count, size_t columns);

  // Computes one strip of the XOR product of a large batch.
  void (*xor_strip)(const XorStrip& strip);

  // Whether AVX-512 products should prefetch a matrix that they read only once.
  bool prefetches_scan = true;

  // Whether the ring product of a lone query prefetches its matrix into the first-level cache, and
  // not the second.
  bool prefetches_ring_to_first_level = false;

  // Computes the word product of a lone query on two panels at once, which is faster because memory
  // serves two distant streams sooner than one. It is null if the instruction set has no such loop.
  void (*word_product_of_pair)(const BandPair& pair) = nullptr;

  // These are the word product by Strassen's algorithm, and need `word_product_of_pair`. Either all
  // are null or none. The first is `split_words` for a whole padded batch. The second takes each
  // band of two panels in turn, and the third then adds the result to their sums, which are
  // `stride` words from query to query.
  void (*split_for_strassen)(uint32_t* limbs, const uint32_t* words, size_t batch) = nullptr;
  void (*strassen_products)(const StrassenBands& bands) = nullptr;
  void (*combine_products)(uint32_t* sums, size_t stride, const uint32_t* products,
                           size_t batch) = nullptr;

  // Expands leaves with the processor's AES instructions. It is null if there are none.
  void (*expand_leaves)(const LeafRange& range) = nullptr;
};

// The side of the square that `transpose_block` takes.
inline constexpr size_t kBlockWords = 16;

// These return one instruction set's tables. Only dispatch.h checks that the processor can run it.
const PolyKernels& portable_poly_kernels();
const PolyKernels& avx2_poly_kernels();
const PolyKernels& avx512_poly_kernels();

const IsaKernels& portable_kernels();
const IsaKernels& avx2_kernels();
const IsaKernels& avx512_kernels();

// Replaces the AVX-512 table's ring product where the processor also has IFMA.
void ifma_ring_product(const RingBand& band);

// These are the word products of the AVX2 table.
void avx2_split_words(uint32_t* limbs, const uint32_t* words);
void avx2_word_product(const BandProduct<uint32_t>& product);
void avx2_exact_word_product(const BandProduct<int64_t>& product);
void avx2_word_product_of_pair(const BandPair& pair);
void avx2_split_for_strassen(uint32_t* limbs, const uint32_t* words, size_t batch);
void avx2_strassen_products(const StrassenBands& bands);
void avx2_combine_products(uint32_t* sums, size_t stride, const uint32_t* products, size_t batch);

// These compute the field product for the AVX2 and AVX-512 tables.
void avx2_field_product(const FieldBand& band);
void avx2_pair_factors(uint16_t* offsets, const uint8_t* factors, size_t batch);
void avx2_paired_field_product(const FieldBand& band, const uint16_t* offsets);
SlicedKernels avx2_sliced_kernels();

// These replace the AVX-512 table's members where the processor has GFNI.
void gfni_field_product(const FieldBand& band);
SlicedKernels gfni_sliced_kernels();
void gfni_xor_strip(const XorStrip& strip);

// Is `expand_leaves` in the AVX2 and AVX-512 tables where the processor has AES-NI.
void aes_ni_expand_leaves(const LeafRange& range);

}  // namespace blindfetch::cpu
