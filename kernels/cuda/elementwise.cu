// The element-wise steps, under Thrust.
#include "base/sizes.h"
#include "kernels/chacha.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/residue.cuh"
#include "kernels/elementwise.h"

namespace blindfetch::gpu {
namespace {

template <class Step>
struct OnCoefficient {
  __device__ void operator()(size_t index) const {
    const size_t poly = index >> log_degree;
    step(poly / columns, poly % columns, index - (poly << log_degree));
  }

  Step step;
  uint32_t log_degree;
  size_t columns;
};

template <class Step>
void for_each_coefficient(const RingView& ring, const Polys& polys, const Step& step,
                          cudaStream_t stream) {
  for_each_index(polys.count() * ring.degree(),
                 OnCoefficient<Step>{step, ring.log_degree, polys.columns}, stream);
}

template <class Step>
struct OnGroup {
  __device__ void operator()(size_t index) const { step(index / groups, index % groups); }

  Step step;
  size_t groups;
};

template <class Step>
void for_each_group(const Step& step, cudaStream_t stream) {
  const size_t groups = divide_up(step.fields.count, elementwise::kFieldsInGroup);
  for_each_index(step.fields.rows * groups, OnGroup<Step>{step, groups}, stream);
}

// Draws one cipher block's worth of residues.
struct Uniform {
  __device__ void operator()(size_t index) const {
    const auto blocks = static_cast<uint32_t>(ring.degree() / kChachaWords);
    const auto block = static_cast<uint32_t>(index & (blocks - 1));
    const Residue residue(ring, to, static_cast<uint32_t>(index / blocks));
    uint32_t r[kChachaWords];
    uniform_block(r, seeds.at(residue.row, residue.column), block,
                  static_cast<uint32_t>(residue.prime), ring.primes[residue.prime].value);
    auto* quads = reinterpret_cast<uint4*>(residue.in(to) + (size_t{block} * kChachaWords));
#pragma unroll
    for (size_t i = 0; i < 4; ++i) {
      quads[i] = {r[4 * i], r[(4 * i) + 1], r[(4 * i) + 2], r[(4 * i) + 3]};
    }
  }

  RingView ring;
  Polys to;
  Polys seeds;
};

}  // namespace

void uniform(const RingView& ring, const Polys& to, const Polys& seeds, cudaStream_t stream) {
  for_each_index(to.count() * ring.poly_words() / kChachaWords, Uniform{ring, to, seeds}, stream);
}

void add_rows(const RowSum& sum, cudaStream_t stream) {
  for_each_index(sum.rows * sum.count, OnGroup<elementwise::AddRows>{{sum}, sum.count}, stream);
}

void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from,
          cudaStream_t stream) {
  for_each_group(elementwise::Pack{fields, to, from}, stream);
}

void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from,
            cudaStream_t stream) {
  for_each_group(elementwise::Unpack{fields, to, from}, stream);
}

void make_factors(const RingView& ring, const Polys& polys, cudaStream_t stream) {
  for_each_coefficient(ring, polys, elementwise::MakeFactors{ring, polys}, stream);
}

void switch_modulus(const RingView& ring, const Polys& to, const Polys& from, uint32_t bits,
                    cudaStream_t stream) {
  for_each_coefficient(ring, to, elementwise::SwitchModulus{ring, to, from, bits}, stream);
}

void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget,
                    cudaStream_t stream) {
  for_each_coefficient(ring, polys, elementwise::RoundToDigit(ring, polys, gadget), stream);
}

}  // namespace blindfetch::gpu
