// The arithmetic of every scheme, behind one interface. All devices give the same bits.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/allocation.h"
#include "base/bytes.h"
#include "base/reservation.h"
#include "kernels/ring.h"
#include "kernels/views.h"

namespace blindfetch {

struct DeviceInfo {
  std::string kind;  // "reference", "cpu" or "cuda"
  std::string isa;   // the instruction set, or the GPU's architecture
  std::string model;
  size_t parallel_transforms;  // how many independent NTTs keep it busy
  size_t scratch_bytes;        // the working memory that one task should stay within
  size_t own_memory = 0;       // what was free at its opening; zero where it uses the host's
};

// Caches hold matrices in their device's order. Raise this with any change to one of those orders.
inline constexpr uint32_t kMatrixOrderRevision = 1;

// A matrix of signed bytes, in the order that the device that made it reads fastest.
struct ByteMatrix {
  static constexpr size_t kBlockRows = 256;
  static constexpr size_t kBlockColumns = 64;

  // A part of it, for the word and field products. Its corner is at multiples of the above.
  ByteMatrix block(size_t first_row, size_t first_column, size_t height, size_t width) const {
    return {memory, height, width, top + first_row, left + first_column, whole_rows, whole_columns};
  }

  Allocation memory;
  size_t rows = 0;
  size_t columns = 0;
  size_t top = 0;
  size_t left = 0;
  size_t whole_rows = rows;
  size_t whole_columns = columns;
};

enum class Output : uint8_t { kAssign, kAdd };

inline constexpr size_t kMaxFieldTerms = 8;
inline constexpr size_t kMaxColumnDegree = 8192;

// Pointers are to the device's memory unless they are spans. Calls take effect in order, perhaps
// after they return: a span must stay valid and untouched until `wait`. One thread uses a device at
// a time. A failure of the device itself is an Error of kind kDevice.
//
// Residues are fully reduced, on the way in and on the way out.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceInfo info() const = 0;

  // Called before each allocation, which it may refuse by throwing. What it returns is dropped
  // when that memory is freed.
  using AllocationHook = std::function<Reservation(size_t bytes)>;
  void set_allocation_hook(AllocationHook hook) { hook_ = std::move(hook); }

  // Memory. It starts with any contents, and may outlive the device.
  Allocation allocate(size_t bytes) {
    Reservation charge = hook_ ? hook_(bytes) : Reservation();
    return allocate_without_hook(bytes).holding(std::move(charge));
  }
  virtual void upload(void* to, ByteView from) = 0;
  virtual void download(ByteSpan to, const void* from) = 0;
  // The same for a batch's rows, all of one size. The second waits.
  virtual void upload_rows(Rows<uint8_t> to, std::span<const ByteView> rows) = 0;
  virtual std::vector<Bytes> download_rows(Rows<const uint8_t> from, size_t count,
                                           size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void zero(void* to, size_t bytes) = 0;
  virtual void wait() = 0;

  // Zeroed pages of the host, which the device can copy from while it computes.
  virtual Allocation allocate_pinned(size_t bytes) = 0;
  // Copies from those, beside the other calls and in no order with them: nothing may use `to`
  // between this call and `wait_for_uploads`.
  virtual void upload_async(void* to, ByteView from) = 0;
  virtual void wait_for_uploads() = 0;

  // The XOR of `count` words, a multiple of 64: the plain read that speeds are measured against.
  virtual uint32_t read(const uint32_t* words, size_t count) = 0;

  // With its padding, which the word and field products ignore and `column_product` needs to be
  // zeros.
  virtual size_t matrix_bytes(size_t rows, size_t columns) const = 0;

  // A matrix of zeros.
  ByteMatrix make_matrix(size_t rows, size_t columns) {
    ByteMatrix matrix{allocate(matrix_bytes(rows, columns)), rows, columns};
    zero(matrix.memory.data(), matrix_bytes(rows, columns));
    return matrix;
  }

  // Stores whole rows from the host, and is done with `rows` on return. They start at a multiple
  // of 16, and are a multiple of 16 in number unless they end the matrix.
  virtual void write_rows(ByteMatrix& matrix, size_t first_row, ByteView rows) = 0;
  // Stores all of its rows, from the device's memory.
  virtual void arrange_rows(ByteMatrix& matrix, const uint8_t* rows) = 0;

  // The word product: sums[q][c] += the sum over r of words[q][r] * matrix[r][c], mod 2^32, for
  // each of `batch` queries q.
  virtual void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                            Rows<uint32_t> sums) = 0;

  // The same over the integers, for prime fields: each column's limb sums are combined exactly.
  // Words are at most kMostInSignedBytes, and the matrix has at most 2^24 rows.
  virtual void exact_word_product(const ByteMatrix& matrix, size_t batch,
                                  Rows<const uint32_t> words, Rows<int64_t> sums) = 0;

  // The field product, in GF(2^8) as gf256.h has it: adds to sums[q][c], in each of `sums`, the sum
  // over r of factors[q][r] * matrix[r][c]. The matrix is the sum of `terms`, blocks of one matrix
  // and one shape, and is never stored. Columns are a multiple of 64, and sums 4-byte aligned.
  virtual void field_product(std::span<const ByteMatrix> terms, size_t batch,
                             Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) = 0;

  // The XOR product. Its matrix is row-major on every device, so that a row can be passed over.
  virtual void xor_product(const XorProduct& product) = 0;
  virtual void expand_keys(const KeyStreams& streams) = 0;

  virtual void add_rows(const RowSum& sum) = 0;

  // Words to and from packed fields. Packing rounds to the nearest field, mod 2^bits.
  virtual void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) = 0;
  virtual void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) = 0;

  // In place, between coefficients and NTT form.
  virtual void ntt(const RingView& ring, const Polys& polys) = 0;
  virtual void inverse_ntt(const RingView& ring, const Polys& polys) = 0;

  // Takes `degree` words below `modulus` as centred coefficients, and writes their NTT form.
  // `modulus` is at most twice the least prime.
  virtual void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) = 0;

  // The polynomial that each seed of eight words stands for; see chacha.h.
  virtual void uniform(const RingView& ring, const Polys& to, const Polys& seeds) = 0;

  // Lifts plaintexts into a matrix, from the given corner.
  virtual void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                                size_t first_column, const Plaintexts& plaintexts) = 0;

  // The ring product: to.at(v, c) = the sum over r of vectors.at(v, r) * matrix(r, c), or += that.
  // The vectors are even in number, as the halves of ciphertexts are.
  virtual void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                            const RingMatrix& matrix, Output output) = 0;

  // Makes each polynomial a "factor" by writing its quotients in the poly_words() after it.
  virtual void make_factors(const RingView& ring, const Polys& polys) = 0;

  // The coefficient-wise FMA: to = from * factors, or to += that. `to` may be `from`.
  virtual void multiply(const RingView& ring, const Polys& to, const Polys& from,
                        const Polys& factors, Output output) = 0;

  // Cuts a column into blocks of `degree` rows, each the coefficients of a polynomial, and sums
  // NTT(block t) * factors.at(0, t). Columns from `first_column`, a multiple of 64, go to `to` row
  // by row. The degree is at most kMaxColumnDegree.
  virtual void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                              size_t first_column, const Polys& factors, Output output) = 0;

  // X -> X^exponents[c] on column c, in NTT form. Exponents are odd. This only moves words, so it
  // serves for quotients too. `to` may be `from`.
  virtual void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                            const uint32_t* exponents) = 0;

  // Each row holds `degree` polynomials: swaps word j of polynomial i with word i of polynomial j,
  // prime by prime.
  virtual void transpose(const RingView& ring, const Polys& squares) = 0;

  // Each coefficient x becomes x / Q, rounded to the top `bits` bits of a word. Before rounding it
  // is within 2^-35 for each prime; see Prime::fraction. An item of `to` is `degree` words, and
  // `to` may be `from`.
  virtual void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                              uint32_t bits) = 0;

  // The rest work on coefficients, in a ring of two primes.

  // Each centred coefficient is divided by `gadget` and rounded, halves upward. The results must
  // be smaller in magnitude than both primes.
  virtual void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) = 0;

  // Spells each centred coefficient in four signed bytes. Byte p of coefficient k of polynomial
  // (g, t) goes to row p * polys.columns + t and column first_column + g * degree + k. Returns
  // whether all of them fit. `polys.columns` is a multiple of 16.
  virtual bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                            const Polys& polys) = 0;

 private:
  virtual Allocation allocate_without_hook(size_t bytes) = 0;

  AllocationHook hook_;
};

}  // namespace blindfetch
