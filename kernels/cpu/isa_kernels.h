// The inner loops that each instruction set supplies, and the memory order that they share.
//
// Files built with their own -m flags include this and no header with inline functions of external
// linkage: the linker could pick their copy for callers on a processor that cannot run it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace blindfetch::cpu {

// A matrix is a sequence of panels of 64 columns. A panel is a sequence of quads: four rows,
// interleaved so that each column's four bytes form one word. Products take a band of a panel at a
// time, which stays in the first-level cache while every query of the batch passes over it.
inline constexpr size_t kPanelColumns = 64;
inline constexpr size_t kQuadBytes = 4 * kPanelColumns;
inline constexpr size_t kBandRows = 256;
inline constexpr size_t kBandQuads = kBandRows / 4;
inline constexpr size_t kBandBytes = kBandRows * kPanelColumns;

// How far past the band in hand a product may prefetch. Matrices are padded by this much.
inline constexpr size_t kPrefetchBytes = 4096;

// One band times a batch. Query q has kBandRows words at limbs + q * kBandRows, as `split_words`
// left them, and adds to kPanelColumns sums at sums + q * kPanelColumns.
template <class Sum>
struct BandProduct {
  const int8_t* band;
  const int8_t* next_band;
  const uint32_t* limbs;
  size_t batch;
  Sum* sums;
};

// One residue of one polynomial. `roots` is a RingView table: `degree` roots, then their quotients.
struct Transform {
  size_t degree;
  uint32_t prime;
  const uint32_t* roots;
};

struct Factor {
  const uint32_t* values;
  const uint32_t* quotients;
};

struct IsaKernels {
  const char* name;
  uint32_t (*read)(const uint32_t* words, size_t count);

  // Rewrites kBandRows words as the limbs that the products read.
  void (*split_words)(uint32_t* limbs, const uint32_t* words);
  void (*word_product)(const BandProduct<uint32_t>& product);
  void (*exact_word_product)(const BandProduct<int64_t>& product);

  void (*ntt)(const Transform& transform, uint32_t* x);
  // `scale` points to 1 / degree and its quotient.
  void (*inverse_ntt)(const Transform& transform, uint32_t* x, Factor scale);
  // sums += NTT(bytes) * factor, with `degree` words of scratch.
  void (*add_byte_product)(const Transform& transform, uint32_t* sums, const int8_t* bytes,
                           Factor factor, uint32_t* scratch);
  void (*multiply)(const Transform& transform, uint32_t* to, const uint32_t* from, Factor factor,
                   bool add);

  // Writes the transpose of a 16 x 16 block of words. Strides are in words.
  void (*transpose_block)(uint32_t* to, size_t to_stride, const uint32_t* from, size_t from_stride);
};

inline constexpr size_t kBlockWords = 16;

const IsaKernels& portable_kernels();
const IsaKernels& avx2_kernels();
const IsaKernels& avx512_kernels();

}  // namespace blindfetch::cpu
