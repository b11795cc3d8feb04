#include "kernels/cpu/cpu_device.h"

#include <array>
#include <atomic>

#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/panel_matrix.h"
#include "kernels/cpu/workers.h"
#include "kernels/elementwise.h"

namespace blindfetch {
namespace cpu {
namespace {

class CpuDevice final : public HostMemoryDevice {
 public:
  CpuDevice(size_t threads, const IsaKernels& isa) : isa_(isa), workers_(isa, threads) {}

  DeviceInfo info() const override {
    return {"cpu", isa_.name, processor_model(), workers_.threads(), 128 * kMiB};
  }

  uint32_t read(const uint32_t* words, size_t count) override {
    constexpr size_t kPiece = kMiB;
    std::atomic<uint32_t> result = 0;
    workers_.for_each(divide_up(count, kPiece), 1, [&](size_t piece, Scratch& /*scratch*/) {
      result ^= isa_.read(words + (piece * kPiece), std::min(kPiece, count - (piece * kPiece)));
    });
    return result;
  }

  ByteMatrix make_matrix(size_t rows, size_t columns) override {
    return cpu::make_matrix(rows, columns);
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

  void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) override {
    for_each_group(elementwise::Pack{fields, to, from});
  }

  void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) override {
    // Eight-byte loads are several times faster, as far as they stay within the row.
    const size_t bytes = fields.row_bytes();
    const size_t quick = bytes < 8 ? 0 : (bytes - 8) / fields.bits;
    const elementwise::Unpack careful{fields, to, from};
    workers_.for_each(fields.rows, 1, [&](size_t row, Scratch& /*scratch*/) {
      const BitFields shape = fields;  // a local copy cannot alias the output
      const auto mask = static_cast<uint32_t>((uint64_t{1} << shape.bits) - 1);
      uint32_t* words = to[row];
      const uint8_t* packed = from[row];
      for (size_t i = 0, bit = 0; i < quick * elementwise::kFieldsInGroup; ++i, bit += shape.bits) {
        const uint64_t window = load_le<uint64_t>(packed + (bit / 8)) >> (bit % 8);
        words[i] = (static_cast<uint32_t>(window) & mask) << shape.shift;
      }
      for (size_t group = quick; group * elementwise::kFieldsInGroup < shape.count; ++group) {
        careful(row, group);
      }
    });
  }

  void ntt(const RingView& ring, const Polys& polys) override {
    for_each_residue(ring, polys, [&](size_t row, size_t column, size_t p, size_t start) {
      isa_.ntt({ring.degree(), ring.primes[p].value, ring.roots(p)}, polys.at(row, column) + start);
    });
  }

  void inverse_ntt(const RingView& ring, const Polys& polys) override {
    for_each_residue(ring, polys, [&](size_t row, size_t column, size_t p, size_t start) {
      const Prime& prime = ring.primes[p];
      isa_.inverse_ntt({ring.degree(), prime.value, ring.inverse_roots(p)},
                       polys.at(row, column) + start,
                       {&prime.inverse_degree, &prime.inverse_degree_quotient});
    });
  }

  void make_factors(const RingView& ring, const Polys& polys) override {
    for_each_coefficient(ring, polys, elementwise::MakeFactors{ring, polys});
  }

  void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
                Output output) override {
    for_each_residue(ring, to, [&](size_t row, size_t column, size_t p, size_t start) {
      const uint32_t* factor = factors.at(row, column) + start;
      isa_.multiply({ring.degree(), ring.primes[p].value, nullptr}, to.at(row, column) + start,
                    from.at(row, column) + start, {factor, factor + ring.poly_words()},
                    output == Output::kAdd);
    });
  }

  void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                      size_t first_column, const Polys& factors) override {
    cpu::column_product(workers_, ring, to, matrix, first_column, factors);
  }

  void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                    const uint32_t* exponents) override {
    workers_.for_each_poly(to, [&](size_t row, size_t column, Scratch& scratch) {
      const RingView local = ring;  // a local copy cannot alias the output
      const uint32_t exponent = exponents[column];
      auto* positions = scratch.get<uint32_t>(2 * local.degree());
      uint32_t* source = positions + local.degree();
      for (size_t i = 0; i < local.degree(); ++i) positions[i] = local.source_position(i, exponent);
      for (size_t start = 0; start < local.poly_words(); start += local.degree()) {
        std::copy_n(from.at(row, column) + start, local.degree(), source);
        uint32_t* moved = to.at(row, column) + start;
        for (size_t i = 0; i < local.degree(); ++i) moved[i] = source[positions[i]];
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
            swap_blocks(square, i, j);
          }
        }
      }
    });
  }

  void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                      uint32_t bits) override {
    for_each_coefficient(ring, to, elementwise::SwitchModulus(ring, to, from, bits));
  }

  void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) override {
    for_each_coefficient(ring, polys, elementwise::RoundToDigit(ring, polys, gadget));
  }

  bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                    const Polys& polys) override {
    return cpu::write_planes(workers_, ring, matrix, first_column, polys);
  }

 private:
  template <class Visit>
  void for_each_residue(const RingView& ring, const Polys& polys, Visit visit) {
    workers_.for_each_poly(polys, [&](size_t row, size_t column, Scratch& /*scratch*/) {
      for (size_t p = 0; p < ring.prime_count; ++p) visit(row, column, p, p * ring.degree());
    });
  }

  template <class Step>
  void for_each_coefficient(const RingView& ring, const Polys& polys, const Step& step) {
    const size_t degree = ring.degree();
    workers_.for_each_poly(polys, [&](size_t row, size_t column, Scratch& /*scratch*/) {
      const Step local = step;  // a local copy cannot alias the output
      for (size_t i = 0; i < degree; ++i) local(row, column, i);
    });
  }

  void for_each_group(const elementwise::Pack& step) {
    workers_.for_each(step.fields.rows, 1, [&](size_t row, Scratch& /*scratch*/) {
      const elementwise::Pack local = step;
      for (size_t group = 0; group * elementwise::kFieldsInGroup < local.fields.count; ++group) {
        local(row, group);
      }
    });
  }

  void swap_blocks(Rows<uint32_t> square, size_t i, size_t j) const {
    alignas(64) std::array<uint32_t, kBlockWords * kBlockWords> held;
    isa_.transpose_block(held.data(), kBlockWords, square[i] + j, square.stride);
    if (i != j) isa_.transpose_block(square[i] + j, square.stride, square[j] + i, square.stride);
    for (size_t k = 0; k < kBlockWords; ++k) {
      std::memcpy(square[j + k] + i, &held[k * kBlockWords], kBlockWords * sizeof(uint32_t));
    }
  }

  const IsaKernels& isa_;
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
