// Non-owning views of device memory. They are plain data, so CUDA kernels take them by value.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define BLINDFETCH_ANYWHERE __host__ __device__
#else
#define BLINDFETCH_ANYWHERE
#endif

namespace blindfetch {

// Rows of items, `stride` items apart.
template <class Item>
struct Rows {
  Item* data;
  size_t stride;

  // Returns the address of a row's first item.
  BLINDFETCH_ANYWHERE Item* operator[](size_t row) const { return data + (row * stride); }
};

// The operands of Device::add_rows: to = first + second, or first - second, over `rows` rows of
// `count` 64-bit items. `to` may be `first`, and a `first` with no data is zeros.
struct RowSum {
  // Whether an item is a string of bits, an integer mod 2^64, or two 32-bit residues.
  enum class Kind : uint8_t { kXor, kInteger, kTwoResidues };

  Kind kind;
  uint32_t modulus;  // of the residues; below 2^31
  bool subtract;
  size_t rows;
  size_t count;
  Rows<uint64_t> to;
  Rows<const uint64_t> first;
  Rows<const uint64_t> second;
};

// The operands of Device::xor_product, which XORs into sums[q] each row r of the matrix for which
// bit r % 8 of selections[q][r / 8] is set. Selections are read in whole, aligned 32-bit words, and
// bits past the last row are ignored. Columns are a multiple of 64, and the rows of the matrix and
// of the sums are 16-byte aligned. Both sizes, and the matrix's stride, are under 2^31.
struct XorProduct {
  Rows<const uint8_t> matrix;
  size_t rows;
  size_t columns;
  size_t batch;
  Rows<const uint8_t> selections;
  Rows<uint8_t> sums;
  bool reads_every_row = false;  // so that its time does not show how many are selected
};

// The operands of Device::expand_keys, which writes the first `blocks` blocks of ChaCha20's key
// stream under each of `count` keys, with the nonce (nonce, 0, 0). The rows of `to` are 16-byte
// aligned.
struct KeyStreams {
  size_t count;
  Rows<const uint32_t> keys;
  uint32_t nonce;
  size_t blocks;
  Rows<uint32_t> to;
};

// The operands of Device::expand_points, which writes the selections of `leaves` leaves from
// `first_leaf`, for each of `count` keys of trees with `levels` levels; see point_function.h. The
// rows of `to` are 16-byte aligned.
struct PointKeys {
  size_t count;
  Rows<const uint32_t> keys;
  uint32_t levels;
  uint32_t first_leaf;
  uint32_t leaves;
  Rows<uint32_t> to;
};

// A grid of polynomials. Each is its residues one prime after another, `degree` words a prime,
// 16-byte aligned. Strides are in words; they may be negative, or zero to repeat a polynomial.
// Where an operation takes several grids, the first gives the shape.
struct Polys {
  uint32_t* data;
  size_t rows = 1;
  size_t columns = 1;
  ptrdiff_t row_stride = 0;
  ptrdiff_t column_stride = 0;

  // Returns one row of `count` polynomials, `stride` words apart.
  static Polys list(uint32_t* data, size_t count, size_t stride) {
    return {data, 1, count, 0, static_cast<ptrdiff_t>(stride)};
  }

  // Returns a grid with these strides, for callers that have them as unsigned numbers.
  static Polys grid(uint32_t* data, size_t rows, size_t columns, size_t row_stride,
                    size_t column_stride) {
    return {data, rows, columns, static_cast<ptrdiff_t>(row_stride),
            static_cast<ptrdiff_t>(column_stride)};
  }

  // Returns the `count` columns from `first`, with all their rows.
  Polys some_columns(size_t first, size_t count) const {
    return {at(0, first), rows, count, row_stride, column_stride};
  }

  // Returns the number of polynomials.
  BLINDFETCH_ANYWHERE size_t count() const { return rows * columns; }

  // Returns the address of one polynomial.
  BLINDFETCH_ANYWHERE uint32_t* at(size_t row, size_t column) const {
    return data + (static_cast<ptrdiff_t>(row) * row_stride) +
           (static_cast<ptrdiff_t>(column) * column_stride);
  }
};

// RLWE ciphertexts whose coefficients are words: fractions of the modulus, in units of 2^-32. An
// item of either grid is `degree` words.
struct WordCiphertexts {
  Polys masks;
  Polys bodies;
};

// The operands of Device::cmux. Each gate chooses between two ciphertexts by an encrypted bit: an
// RGSW ciphertext with one digit, which all the gates of a row share. Its four polynomials are
// factors (see Device::make_factors) in NTT form. The inputs may overlap each other.
struct CmuxGates {
  WordCiphertexts to;      // overlaps no input; its masks give the shape
  WordCiphertexts first;   // what a gate gives if its bit is 0
  WordCiphertexts second;  // and if it is 1
  Polys mask_factors;      // two columns, u and v
  Polys body_factors;      // two columns, z_u and z_v
  uint32_t mask_base;      // the bases need not be powers of two
  uint32_t body_base;
};

// The format of packed words: `count` fields of `bits` bits in each of `rows` rows, least
// significant bit first and with no gaps. A field stands for the word `field << shift`; bits +
// shift is at most 32. Unpacking subtracts `modulus` from any word that reaches it, so that any
// bytes give reduced residues.
struct BitFields {
  size_t rows;
  size_t count;
  uint32_t bits;
  uint32_t shift;
  uint32_t modulus = 0;

  // Returns the format whose fields hold the top bits of their words.
  static BitFields top(size_t rows, size_t count, uint32_t bits) {
    return {rows, count, bits, 32 - bits};
  }

  // Returns the size of one packed row.
  BLINDFETCH_ANYWHERE size_t row_bytes() const { return ((count * bits) + 7) / 8; }
};

// Polynomials in NTT form, in the order that the device that wrote them reads fastest. They take
// rows * columns * poly_words() words, 64-byte aligned.
struct RingMatrix {
  uint32_t* data;
  size_t rows;
  size_t columns;
};

// Polynomials end to end, 4-byte aligned, whose coefficients are packed signed fields of `bits`
// bits: `groups` of `rows` of `width`. In a matrix, the groups stand side by side.
struct Plaintexts {
  const uint8_t* data;
  size_t groups;
  size_t rows;
  size_t width;
  uint32_t bits;

  // Returns the number of columns that they fill in a matrix.
  BLINDFETCH_ANYWHERE size_t columns() const { return groups * width; }

  // Returns the address of the polynomial that belongs at this row and column.
  BLINDFETCH_ANYWHERE const uint8_t* at(size_t row, size_t column, size_t degree) const {
    const size_t before = (((column / width * rows) + row) * width) + (column % width);
    return data + (before * (degree / 8 * bits));
  }
};

}  // namespace blindfetch
