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

// What a device is, and the figures that its callers size their work by.
struct DeviceInfo {
  std::string kind;  // "reference", "cpu" or "cuda"
  std::string isa;   // the instruction set, or the GPU's architecture
  std::string model;
  size_t parallel_transforms;  // how many independent NTTs keep it busy
  size_t scratch_bytes;        // the working memory that one task should stay within
  size_t own_memory = 0;       // bytes free when it was opened; zero if it uses the host's
};

// Caches hold matrices in their device's order. Raise this with any change to one of those orders.
inline constexpr uint32_t kMatrixOrderRevision = 1;

// A matrix of signed bytes, in the order that the device that made it reads fastest.
struct ByteMatrix {
  static constexpr size_t kBlockRows = 256;
  static constexpr size_t kBlockColumns = 64;

  // Returns a part of the matrix that shares its memory, for the word and field products. The first
  // row and column must be multiples of kBlockRows and kBlockColumns.
  ByteMatrix block(size_t first_row, size_t first_column, size_t height, size_t width) const {
    return {memory, height, width, top + first_row, left + first_column, whole_rows, whole_columns};
  }

  Allocation memory;
  size_t rows = 0;
  size_t columns = 0;
  // A block's place in the whole matrix, and the size of that matrix.
  size_t top = 0;
  size_t left = 0;
  size_t whole_rows = rows;
  size_t whole_columns = columns;
};

// Whether an operation overwrites its destination, or adds to it.
enum class Output : uint8_t { kAssign, kAdd };

// The queues of a device's work. Each runs its own calls in order, and is in no order with the
// others unless events say so. A call that names no stream goes to kCompute.
enum class DeviceStream : uint8_t { kCompute, kUpload, kDownload };

// A point in one of a device's streams, which only that device can read. An empty event has
// happened already, and a device whose calls are done when they return gives no other.
struct Event {
  explicit operator bool() const { return handle != nullptr; }

  std::shared_ptr<void> handle;  // it may outlive the device
};

// The operands of a copy of the first `bytes` of each of `count` rows. Where `count` is over one,
// both strides are at least `bytes`. Rows in the host's memory lie within one allocation.
struct RowCopy {
  Rows<uint8_t> to;
  Rows<const uint8_t> from;
  size_t count;
  size_t bytes;
};

// Returns zeroed pages of the host, which a device can copy to and from while it computes. Any
// thread may call it, even after the device has failed or been destroyed.
using PinnedAllocator = std::function<Allocation(size_t bytes)>;

// The most terms, and the most destinations, of one Device::field_product.
inline constexpr size_t kMaxFieldTerms = 8;

// The greatest degree of a ring in Device::column_product.
inline constexpr size_t kMaxColumnDegree = 8192;

// A processor, a CPU or a GPU, and its memory. A word is 32 bits. views.h defines the operands, and
// ring.h defines NTT form.
//
// Pointers are to the device's memory unless they are spans. A stream's calls take effect in order,
// perhaps after they return: host memory must stay valid and untouched until they have. One thread
// uses a device at a time. A failure of the device itself is an Error of kind kDevice.
//
// Residues are fully reduced, on the way in and on the way out.
class Device {
 public:
  virtual ~Device() = default;

  // Returns the device's description.
  virtual DeviceInfo info() const = 0;

  // A function that `allocate` calls first, and that may refuse by throwing. The reservation that
  // it returns is dropped when that memory is freed.
  using AllocationHook = std::function<Reservation(size_t bytes)>;

  // Sets the hook for later allocations. An empty function removes it.
  void set_allocation_hook(AllocationHook hook) { hook_ = std::move(hook); }

  // Returns `bytes` of the device's memory, which starts with any contents and may outlive the
  // device. Throws if the hook refuses or memory has run out.
  Allocation allocate(size_t bytes) {
    Reservation charge = hook_ ? hook_(bytes) : Reservation();
    return allocate_without_hook(bytes).holding(std::move(charge));
  }

  // These copy bytes from the host to the device, and from the device to the host.
  virtual void upload(void* to, ByteView from) = 0;
  virtual void download(ByteSpan to, const void* from) = 0;

  // These copy rows from the host, and to it. Unless the host's memory is pinned, they may wait for
  // the stream's earlier work.
  virtual void upload_rows(DeviceStream stream, const RowCopy& copy) = 0;
  virtual void download_rows(DeviceStream stream, const RowCopy& copy) = 0;

  // Copies rows within the device's memory. They must not overlap.
  virtual void copy_rows(const RowCopy& copy) = 0;

  // Copies bytes within the device's memory. The ranges must not overlap.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;

  // Sets bytes of the device's memory to zero.
  virtual void zero(void* to, size_t bytes) = 0;

  // Returns an event that happens once the stream's earlier calls have taken effect.
  virtual Event record(DeviceStream stream) = 0;

  // Holds the stream's later calls back until the event has happened. The caller does not wait.
  virtual void order_after(DeviceStream stream, const Event& event) = 0;

  // Returns when the event has happened. The caller sleeps meanwhile.
  virtual void wait_for(const Event& event) = 0;

  // Returns when every earlier call on the compute stream has taken effect.
  virtual void wait() = 0;

  // These return the source of pinned memory, and some memory from it.
  virtual PinnedAllocator pinned_allocator() const = 0;
  Allocation allocate_pinned(size_t bytes) const { return pinned_allocator()(bytes); }

  // Returns the XOR of `count` words, a multiple of 64. This is the plain read of memory that
  // speeds are measured against.
  virtual uint32_t read(const uint32_t* words, size_t count) = 0;

  // Returns the memory that a ByteMatrix of this shape takes. That includes padding, which the word
  // and field products ignore and `column_product` needs to be zeros.
  virtual size_t matrix_bytes(size_t rows, size_t columns) const = 0;

  // Allocates and returns a matrix of zeros.
  ByteMatrix make_matrix(size_t rows, size_t columns) {
    ByteMatrix matrix{allocate(matrix_bytes(rows, columns)), rows, columns};
    zero(matrix.memory.data(), matrix_bytes(rows, columns));
    return matrix;
  }

  // Stores whole rows from the host, and is done with `rows` on return. They start at a multiple
  // of 16, and are a multiple of 16 in number unless they end the matrix.
  virtual void write_rows(ByteMatrix& matrix, size_t first_row, ByteView rows) = 0;

  // Fills the whole matrix from `rows`, which is row-major and in the device's memory.
  virtual void arrange_rows(ByteMatrix& matrix, const uint8_t* rows) = 0;

  // Computes the word product: sums[q][c] += the sum over r of words[q][r] * matrix[r][c], mod
  // 2^32, for each of `batch` queries q.
  virtual void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                            Rows<uint32_t> sums) = 0;

  // Computes the word product over the integers and not mod 2^32, for prime fields. Words must be
  // at most kMostInSignedBytes, and the matrix must have at most 2^24 rows.
  virtual void exact_word_product(const ByteMatrix& matrix, size_t batch,
                                  Rows<const uint32_t> words, Rows<int64_t> sums) = 0;

  // Computes the field product, in the GF(2^8) of gf256.h: adds to sums[q][c], in each of `sums`,
  // the sum over r of factors[q][r] * matrix[r][c]. The matrix is the sum of `terms`, blocks of one
  // matrix and one shape. Columns are a multiple of 64, rows are fewer than 2^31, and sums are
  // 4-byte aligned.
  virtual void field_product(std::span<const ByteMatrix> terms, size_t batch,
                             Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) = 0;

  // Sets a block to the sum, in that field, of such terms. Its sides are multiples of kBlockRows
  // and kBlockColumns, and it is part of another matrix than theirs.
  virtual void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms) = 0;

  // XORs each query's selected rows into its sum; see XorProduct. This matrix is row-major on every
  // device, so that a row can be skipped.
  virtual void xor_product(const XorProduct& product) = 0;

  // Writes the ChaCha20 key stream of each key; see KeyStreams.
  virtual void expand_keys(const KeyStreams& streams) = 0;

  // Expands keys of distributed point functions into selections; see PointKeys.
  virtual void expand_points(const PointKeys& points) = 0;

  // Adds or subtracts two sets of rows, item by item; see RowSum.
  virtual void add_rows(const RowSum& sum) = 0;

  // These convert words to packed bit fields, and back. Packing rounds to the nearest field, mod
  // 2^bits.
  virtual void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) = 0;
  virtual void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) = 0;

  // These transform polynomials in place, from coefficients to NTT form and back.
  virtual void ntt(const RingView& ring, const Polys& polys) = 0;
  virtual void inverse_ntt(const RingView& ring, const Polys& polys) = 0;

  // Takes `degree` words below `modulus` from each item of `from` as centred coefficients (those
  // from modulus / 2 up are negative), and writes their NTT form. `modulus` is at most twice the
  // least prime.
  virtual void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) = 0;

  // Writes the uniform polynomial that each seed of eight words stands for; see chacha.h.
  virtual void uniform(const RingView& ring, const Polys& to, const Polys& seeds) = 0;

  // Writes the NTT form of each plaintext into a matrix, starting at the given row and column.
  virtual void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                                size_t first_column, const Plaintexts& plaintexts) = 0;

  // Computes the ring product, in NTT form: to.at(v, c) = the sum over r of vectors.at(v, r) *
  // matrix(r, c), or += that. The vectors are even in number, as the halves of ciphertexts are.
  virtual void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                            const RingMatrix& matrix, Output output) = 0;

  // Makes each polynomial a "factor", which `multiply` can take, by writing its quotients (see
  // multiply_lazy) in the poly_words() after it.
  virtual void make_factors(const RingView& ring, const Polys& polys) = 0;

  // Multiplies word by word: to = from * factors, or to += that. `to` may be `from`.
  virtual void multiply(const RingView& ring, const Polys& to, const Polys& from,
                        const Polys& factors, Output output) = 0;

  // Cuts a column into blocks of `degree` rows, each the coefficients of a polynomial, and sums
  // NTT(block t) * factors.at(0, t). Columns from `first_column`, a multiple of 64, go to `to` row
  // by row. The degree is at most kMaxColumnDegree.
  virtual void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                              size_t first_column, const Polys& factors, Output output) = 0;

  // Applies X -> X^exponents[c] to each polynomial of column c, in NTT form. Exponents are odd.
  // This only moves words, so it serves for quotients too. `to` may be `from`.
  virtual void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                            const uint32_t* exponents) = 0;

  // Transposes each row, which must hold `degree` polynomials: it swaps word j of polynomial i with
  // word i of polynomial j, prime by prime.
  virtual void transpose(const RingView& ring, const Polys& squares) = 0;

  // Each coefficient x becomes x / Q, rounded to the top `bits` bits of a word. Before rounding it
  // is within 2^-35 for each prime; see Prime::fraction. An item of `to` is `degree` words, and
  // `to` may be `from`.
  virtual void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                              uint32_t bits) = 0;

  // The rest work on coefficients, in a ring of two primes.

  // Computes CMux gates; see CmuxGates. The digit of a word x, taken as signed, is x * base / 2^32
  // rounded, halves upward. Let a and b be the digits of second - first, for the masks and for the
  // bodies. Then to = first + (a * u + b * v, a * z_u + b * z_v), where the products are in the
  // ring and each sum of two is switched to 32 bits as by `switch_modulus`. The degree is at most
  // 4096, and the bases are at most 2^24 and below both primes; anything else is a kInput Error.
  virtual void cmux(const RingView& ring, const CmuxGates& gates) = 0;

  // Divides each centred coefficient by `gadget` in place, and rounds it, halves upward. The ring
  // must have two primes, and the results must be smaller in magnitude than both, and than 2^27.
  virtual void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) = 0;

  // Writes each centred coefficient, in a ring of two primes, as four signed bytes. Byte p of
  // coefficient k of polynomial (g, t) goes to row p * polys.columns + t and column first_column +
  // g * degree + k. Returns whether all of them fit. `polys.columns` is a multiple of 16, and
  // `first_column` of 64.
  virtual bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                            const Polys& polys) = 0;

 private:
  // Returns the memory for `allocate`, once the hook has allowed it.
  virtual Allocation allocate_without_hook(size_t bytes) = 0;

  AllocationHook hook_;
};

}  // namespace blindfetch
