#include "kernels/cpu/cpu_device.h"

#include <array>
#include <atomic>

#include "kernels/cpu/bit_fields.h"
#include "kernels/cpu/centred.h"
#include "kernels/cpu/cmux.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/field_product.h"
#include "kernels/cpu/panel_matrix.h"
#include "kernels/cpu/point_function.h"
#include "kernels/cpu/poly_arithmetic.h"
#include "kernels/cpu/ring_matrix.h"
#include "kernels/cpu/word_product.h"
#include "kernels/cpu/workers.h"
#include "kernels/cpu/xor_product.h"
#include "kernels/elementwise.h"

namespace blindfetch {
namespace cpu {
namespace {

// Writes RingView::source_position of every position. An automorphism moves aligned runs of sixteen
// as wholes, and the order within one follows from where its first value comes from.
void write_source_positions(uint32_t* positions, const RingView& ring, uint32_t exponent) {
  constexpr uint32_t kReversed[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  uint32_t orders[16][16];
  for (uint32_t first = 0; first < 16; ++first) {
    for (uint32_t i = 0; i < 16; ++i)
      orders[first][i] = kReversed[(kReversed[first] + (kReversed[i] * exponent)) % 16];
  }
  for (size_t run = 0; run < ring.degree(); run += 16) {
    const uint32_t first = ring.source_position(run, exponent);
    for (size_t i = 0; i < 16; ++i) positions[run + i] = (first / 16 * 16) + orders[first % 16][i];
  }
}

class CpuDevice final : public HostMemoryDevice {
 public:
  CpuDevice(size_t threads, const IsaKernels& isa)
      : isa_(isa), arithmetic_(isa.poly), workers_(isa, threads) {}

  DeviceInfo info() const override {
    return {"cpu", isa_.poly.name, processor_model(), workers_.threads(), 128 * kMiB};
  }

  uint32_t read(const uint32_t* words, size_t count) override {
    constexpr size_t kPiece = kMiB;
    std::atomic<uint32_t> result = 0;
    workers_.for_each(divide_up(count, kPiece), 1, [&](size_t piece, Scratch& /*scratch*/) {
      result ^= isa_.read(words + (piece * kPiece), std::min(kPiece, count - (piece * kPiece)));
    });
    return result;
  }

  size_t matrix_bytes(size_t rows, size_t columns) const override {
    return cpu::matrix_bytes(rows, columns);
  }

  void write_rows(ByteMatrix& matrix, size_t first_row, ByteView rows) override {
    cpu::write_rows(workers_, matrix, first_row, rows);
  }

  void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                    Rows<uint32_t> sums) override {
    cpu::word_product(workers_, matrix, batch, words, sums);
  }

  void exact_word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                          Rows<int64_t> sums) override {
    cpu::word_product(workers_, matrix, batch, words, sums);
  }

  void field_product(std::span<const ByteMatrix> terms, size_t batch, Rows<const uint8_t> factors,
                     std::span<const Rows<uint8_t>> sums) override {
    cpu::field_product(workers_, terms, batch, factors, sums);
  }

  void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms) override {
    cpu::add_blocks(workers_, to, terms);
  }

  void xor_product(const XorProduct& product) override { cpu::xor_product(workers_, product); }
  void expand_keys(const KeyStreams& streams) override { cpu::expand_keys(workers_, streams); }
  void expand_points(const PointKeys& points) override { cpu::expand_points(workers_, points); }

  void add_rows(const RowSum& sum) override {
    workers_.for_each(sum.rows, 1 + (32768 / sum.count), [&](size_t row, Scratch& /*scratch*/) {
      const elementwise::AddRows local{sum};  // a local copy cannot alias the output
      for (size_t i = 0; i < local.sum.count; ++i) local(row, i);
    });
  }

  void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) override {
    for_each_row(fields, [&](size_t row) { pack_row(fields, to[row], from[row]); });
  }

  void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) override {
    for_each_row(fields, [&](size_t row) { unpack_row(isa_.poly, fields, to[row], from[row]); });
  }

  void ntt(const RingView& ring, const Polys& polys) override {
    for_each_poly(
        polys, [&](size_t row, size_t column) { arithmetic_.ntt(ring, {polys.at(row, column)}); });
  }

  void inverse_ntt(const RingView& ring, const Polys& polys) override {
    for_each_poly(polys, [&](size_t row, size_t column) {
      arithmetic_.inverse_ntt(ring, {polys.at(row, column)});
    });
  }

  void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      arithmetic_.lift(ring, {to.at(row, column)}, {from.at(row, column)}, modulus);
    });
  }

  void uniform(const RingView& ring, const Polys& to, const Polys& seeds) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      arithmetic_.uniform(ring, {to.at(row, column)}, {seeds.at(row, column)});
    });
  }

  void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                        size_t first_column, const Plaintexts& plaintexts) override {
    cpu::write_plaintexts(workers_, ring, matrix, first_row, first_column, plaintexts);
  }

  void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                    const RingMatrix& matrix, Output output) override {
    cpu::ring_product(workers_, ring, to, vectors, matrix, output);
  }

  void make_factors(const RingView& ring, const Polys& polys) override {
    for_each_poly(polys, [&](size_t row, size_t column) {
      PolyArithmetic::make_factors(ring, {polys.at(row, column)}, isa_.poly);
    });
  }

  void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
                Output output) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      arithmetic_.multiply(ring, {to.at(row, column)}, {from.at(row, column)},
                           {factors.at(row, column)}, output);
    });
  }

  void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                      size_t first_column, const Polys& factors, Output output) override {
    cpu::column_product(workers_, ring, to, matrix, first_column, factors, output);
  }

  void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                    const uint32_t* exponents) override {
    // A thread keeps its table of positions for as long as the exponent stays the same.
    constexpr size_t kRun = 8;
    workers_.for_each(divide_up(to.count(), kRun), 1, [&](size_t run, Scratch& scratch) {
      const RingView local = ring;  // a local copy cannot alias the output
      const size_t degree = local.degree();
      auto* positions = scratch.get<uint32_t>(2 * degree);
      uint32_t* source = positions + degree;
      uint32_t exponent = 0;
      for (size_t poly = run * kRun; poly < std::min(to.count(), (run + 1) * kRun); ++poly) {
        const size_t row = poly % to.rows;
        const size_t column = poly / to.rows;
        if (exponent != exponents[column]) {
          exponent = exponents[column];
          write_source_positions(positions, local, exponent);
        }
        for (size_t start = 0; start < local.poly_words(); start += degree) {
          std::copy_n(from.at(row, column) + start, degree, source);
          uint32_t* moved = to.at(row, column) + start;
          const uint32_t* next = from.at(row, column) + start + degree;
          for (size_t line = 0; line < degree; line += kLineWords) {
            __builtin_prefetch(next + line);
            for (size_t i = line; i < line + kLineWords; ++i) moved[i] = source[positions[i]];
          }
        }
      }
    });
  }

  void transpose(const RingView& ring, const Polys& squares) override {
    // Tiles of 4 x 4 blocks use four cache lines of each row that they visit.
    constexpr size_t kTile = 4 * kBlockWords;
    const size_t tiles = ring.degree() / kTile;
    const size_t planes = squares.rows * ring.prime_count;
    const auto stride = static_cast<size_t>(squares.column_stride);
    workers_.for_each(planes * tiles, 1, [&](size_t task, Scratch& /*scratch*/) {
      const size_t plane = task / tiles;
      const Rows<uint32_t> square{
          squares.at(plane / ring.prime_count, 0) + (plane % ring.prime_count * ring.degree()),
          stride};
      const size_t top = task % tiles * kTile;
      for (size_t left = 0; left <= top; left += kTile) {
        for (size_t i = top; i < top + kTile; i += kBlockWords) {
          for (size_t j = left; j < left + kTile && j <= i; j += kBlockWords) {
            // The same blocks of the next tile.
            for (size_t k = 0; k < kBlockWords && left < top; ++k) {
              __builtin_prefetch(square[i + k] + j + kTile, 1, 2);
              __builtin_prefetch(square[j + kTile + k] + i, 1, 2);
            }
            swap_blocks(square, i, j);
          }
        }
      }
    });
  }

  void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                      uint32_t bits) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      arithmetic_.switch_modulus(ring, {to.at(row, column)}, {from.at(row, column)}, bits);
    });
  }

  void cmux(const RingView& ring, const CmuxGates& gates) override {
    cpu::cmux(workers_, ring, gates);
  }

  void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) override {
    cpu::round_to_digit(workers_, ring, polys, gadget);
  }

  bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                    const Polys& polys) override {
    return cpu::write_planes(workers_, ring, matrix, first_column, polys);
  }

 private:
  template <class Visit>
  void for_each_poly(const Polys& polys, Visit visit) {
    workers_.for_each_poly(
        polys, [&](size_t row, size_t column, Scratch& /*scratch*/) { visit(row, column); });
  }

  template <class Visit>
  void for_each_row(const BitFields& fields, Visit visit) {
    workers_.for_each(fields.rows, 1 + (32768 / (fields.count + 1)),
                      [&](size_t row, Scratch& /*scratch*/) { visit(row); });
  }

  void swap_blocks(Rows<uint32_t> square, size_t i, size_t j) const {
    alignas(64) std::array<uint32_t, kBlockWords * kBlockWords> held;
    isa_.poly.transpose_block(held.data(), kBlockWords, square[i] + j, square.stride);
    if (i != j)
      isa_.poly.transpose_block(square[i] + j, square.stride, square[j] + i, square.stride);
    for (size_t k = 0; k < kBlockWords; ++k) {
      std::memcpy(square[j + k] + i, &held[k * kBlockWords], kBlockWords * sizeof(uint32_t));
    }
  }

  const IsaKernels& isa_;
  PolyArithmetic arithmetic_;
  Workers workers_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, std::string_view isa) {
  return make_cpu_device(threads, cpu::select_isa(isa));
}

std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, const cpu::IsaKernels& isa) {
  return std::make_unique<cpu::CpuDevice>(threads, isa);
}

}  // namespace blindfetch
