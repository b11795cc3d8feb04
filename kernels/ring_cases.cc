// The cases of the kernels that work on polynomials.
#include <array>
#include <bit>

#include "kernels/case_inputs.h"

namespace blindfetch::cases {
namespace {

template <class Prepare>
KernelCase ring_case(const char* kernel, const RingShape& shape, const std::string& detail,
                     const Prepare& prepare) {
  const std::string text =
      concat(shape.rows, " x ", shape.columns, " of degree ", shape.degree, ", ",
             shape.primes.size(), " x ", std::bit_width(shape.primes[0]), "-bit", detail);
  return make_case(kernel, text, shape.fill,
                   [=](Inputs& inputs) { return prepare(inputs, inputs.ring(shape)); });
}

// Returns the masks, or the bodies, of the inputs of CMux gates. Neighbouring columns differ by
// edge values in their first words: no difference, the ends of the range, and halves of a digit.
Polys gate_inputs(Inputs& inputs, const RingShape& shape, size_t columns) {
  constexpr uint32_t kHalf = 1U << 31U;
  constexpr std::array<uint32_t, 9> kEdges{0,          kHalf,     kHalf - 1,  kHalf + 1, 1,
                                           UINT32_MAX, 1U << 16U, 0xFFFF0000, 0xFFFF};
  return inputs.word_polys(
      {shape.degree, shape.primes, shape.rows, columns}, [&](size_t column, size_t i) {
        if (i < kEdges.size()) return static_cast<uint32_t>(0x9E3779B1 + (column * kEdges.at(i)));
        if (shape.fill == Fill::kRandom) return static_cast<uint32_t>(inputs.draw(UINT32_MAX));
        return static_cast<uint32_t>(column * (shape.fill == Fill::kMost ? kHalf - 1 : kHalf));
      });
}

}  // namespace

KernelCase ntt(const RingShape& shape) {
  return ring_case("ntt", shape, "", [=](Inputs& inputs, const RingView& ring) {
    return [=, polys = inputs.polys(shape)](Device& device) { device.ntt(ring, polys); };
  });
}

KernelCase inverse_ntt(const RingShape& shape) {
  return ring_case("inverse_ntt", shape, "", [=](Inputs& inputs, const RingView& ring) {
    return [=, polys = inputs.polys(shape)](Device& device) { device.inverse_ntt(ring, polys); };
  });
}

KernelCase lift(const RingShape& shape, uint32_t modulus) {
  return ring_case(
      "lift", shape, concat(", from ", modulus), [=](Inputs& inputs, const RingView& ring) {
        const Polys to = inputs.polys(shape);
        std::vector<uint32_t> words(shape.columns * shape.degree);
        for (uint32_t& word : words) {  // the ends of the range are those of the centred values
          word = static_cast<uint32_t>((inputs.draw(modulus - 1) + ((modulus + 1) / 2)) % modulus);
        }
        const Polys from = Polys::list(inputs.place(words), shape.columns, shape.degree);
        return [=](Device& device) { device.lift(ring, to, from, modulus); };
      });
}

KernelCase uniform(const RingShape& shape) {
  return ring_case("uniform", shape, "", [=](Inputs& inputs, const RingView& ring) {
    const Polys to = inputs.polys(shape);
    const Polys seeds = inputs.polys(shape);
    return [=](Device& device) { device.uniform(ring, to, seeds); };
  });
}

KernelCase ring_product(const RingShape& shape, size_t matrix_rows, uint32_t bits, Output output) {
  const std::string detail =
      concat(", ", matrix_rows, " rows", output == Output::kAdd ? ", adding" : "");
  return ring_case("ring_product", shape, detail, [=](Inputs& inputs, const RingView& ring) {
    const Polys to = inputs.polys(shape);
    const Polys vectors = inputs.polys({shape.degree, shape.primes, shape.rows, matrix_rows});
    const RingMatrix matrix = inputs.ring_matrix(ring, matrix_rows, shape.columns, bits);
    return [=](Device& device) { device.ring_product(ring, to, vectors, matrix, output); };
  });
}

KernelCase multiply(const RingShape& shape, Output output) {
  const bool add = output == Output::kAdd;
  return ring_case("multiply", shape, add ? ", adding" : ", in place",
                   [=](Inputs& inputs, const RingView& ring) {
                     const Polys to = inputs.polys(shape);
                     const Polys from = add ? inputs.polys(shape) : to;
                     Polys factors = inputs.factors(ring, shape);
                     factors.row_stride = 0;
                     return
                         [=](Device& device) { device.multiply(ring, to, from, factors, output); };
                   });
}

KernelCase column_product(const RingShape& shape, size_t matrix_rows, Output output) {
  return ring_case("column_product", shape,
                   concat(", ", matrix_rows, " rows", output == Output::kAdd ? ", adding" : ""),
                   [=](Inputs& inputs, const RingView& ring) {
                     constexpr size_t kFirst = 64;
                     const Polys to = inputs.polys(shape);
                     const ByteMatrix matrix = inputs.matrix(matrix_rows, kFirst + to.count());
                     const Polys factors = inputs.factors(
                         ring,
                         {shape.degree, shape.primes, 1, divide_up(matrix_rows, shape.degree)});
                     return [=](Device& device) {
                       device.column_product(ring, to, matrix, kFirst, factors, output);
                     };
                   });
}

KernelCase automorphism(const RingShape& shape, bool in_place) {
  return ring_case("automorphism", shape, in_place ? ", in place" : "",
                   [=](Inputs& inputs, const RingView& ring) {
                     std::vector<uint32_t> odd(shape.columns);
                     for (uint32_t& exponent : odd) {
                       exponent = static_cast<uint32_t>((2 * inputs.draw(shape.degree - 1)) + 1);
                     }
                     const uint32_t* exponents = inputs.place(odd);
                     const Polys to = inputs.polys(shape);
                     const Polys from = in_place ? to : inputs.polys(shape);
                     return [=](Device& device) { device.automorphism(ring, to, from, exponents); };
                   });
}

KernelCase transpose(const RingShape& shape) {
  return ring_case("transpose", shape, "", [=](Inputs& inputs, const RingView& ring) {
    return [=, squares = inputs.polys(shape)](Device& device) { device.transpose(ring, squares); };
  });
}

KernelCase switch_modulus(const RingShape& shape, uint32_t bits) {
  return ring_case("switch_modulus", shape, concat(", to ", bits, " bits"),
                   [=](Inputs& inputs, const RingView& ring) {
                     const Polys to = inputs.polys(shape);
                     const Polys from = inputs.polys(shape);
                     return [=](Device& device) { device.switch_modulus(ring, to, from, bits); };
                   });
}

KernelCase cmux(const RingShape& shape, uint32_t mask_base, uint32_t body_base, bool shared) {
  const std::string detail =
      concat(", bases ", mask_base, " and ", body_base, shared ? ", shared" : "");
  return ring_case("cmux", shape, detail, [=](Inputs& inputs, const RingView& ring) {
    const auto output = [&] {
      return inputs.word_polys(shape, [](size_t /*column*/, size_t /*i*/) { return 0xA5A5A5A5; });
    };
    // Factors of zero would hide the digits, so beside extreme inputs every residue is -1.
    const auto factors = [&] {
      const Polys pairs = inputs.polys({shape.degree, shape.primes, shape.rows, 2}, 2, [&] {
        return shape.fill == Fill::kRandom ? static_cast<int64_t>(inputs.draw(INT64_MAX)) : -1;
      });
      inputs.device().make_factors(ring, pairs);
      return pairs;
    };
    const ptrdiff_t step = shared ? 1 : 2;
    const size_t columns = shared ? shape.columns + 1 : 2 * shape.columns;
    Polys masks = gate_inputs(inputs, shape, columns);
    const Polys bodies = gate_inputs(inputs, shape, columns);
    if (shared) masks.row_stride = 0;
    const auto from = [&](const Polys& all, size_t column) {
      return Polys{all.at(0, column), shape.rows, shape.columns, all.row_stride,
                   step * all.column_stride};
    };
    CmuxGates gates{{output(), output()},
                    {from(masks, 0), from(bodies, 0)},
                    {from(masks, 1), from(bodies, 1)},
                    factors(),
                    factors(),
                    mask_base,
                    body_base};
    if (shared) gates.mask_factors.row_stride = 0;
    return [=](Device& device) { device.cmux(ring, gates); };
  });
}

KernelCase round_to_digit(const RingShape& shape, uint64_t gadget) {
  return ring_case(
      "round_to_digit", shape, concat(", by ", gadget), [=](Inputs& inputs, const RingView& ring) {
        // Two in three are moved to either side of a half, where rounding turns.
        const uint64_t modulus = uint64_t{shape.primes[0]} * shape.primes[1];
        size_t count = 0;
        const Polys polys = inputs.polys(shape, 1, [&] {
          const uint64_t x = inputs.draw(modulus - 1);
          const uint64_t half = ((x / 2 / gadget) * gadget) + ((gadget + (x % 2 == 0 ? 1 : 0)) / 2);
          const size_t kind = count++ % 3;
          return kind == 2 ? static_cast<int64_t>(x)
                           : (static_cast<int64_t>(half) * (x % 2 == 0 ? 1 : -1)) -
                                 static_cast<int64_t>(kind);
        });
        return [=](Device& device) { device.round_to_digit(ring, polys, gadget); };
      });
}

KernelCase write_planes(const RingShape& shape, int64_t bound) {
  return ring_case(
      "write_planes", shape, concat(", within ", bound), [=](Inputs& inputs, const RingView& ring) {
        constexpr size_t kFirst = 64;
        const Polys polys = inputs.polys(shape, 1, [&] {
          return static_cast<int64_t>(inputs.draw(2 * static_cast<uint64_t>(bound))) - bound;
        });
        // A matrix is opaque, so a product reads it back.
        const ByteMatrix matrix =
            inputs.matrix(4 * shape.columns, kFirst + (shape.rows * shape.degree));
        std::vector<uint32_t> weights(matrix.rows);
        for (size_t i = 0; i < weights.size(); ++i) {
          weights[i] = static_cast<uint32_t>(((2 * i) + 1) * 0x9E3779B1);
        }
        const Rows<const uint32_t> words{inputs.place(weights), 0};
        const auto sums = inputs.rows<uint32_t>(1, matrix.columns, 0);
        return [=, &inputs](Device& device) {
          ByteMatrix planes = matrix;
          inputs.note(device.write_planes(ring, planes, kFirst, polys) ? 1 : 0);
          device.word_product(planes, 1, words, sums);
        };
      });
}

}  // namespace blindfetch::cases
