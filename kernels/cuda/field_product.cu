// The field product: adding up its terms, and choosing among its kernels.
#include "kernels/cuda/field_job.cuh"

namespace blindfetch::gpu {
namespace {

// Writes sixteen rows of one column of the sum.
struct AddTerms {
  __device__ void operator()(size_t index) const {
    const size_t column = index / sixteens;
    const size_t row = index % sixteens * 16;
    uint4 sum{};
#pragma unroll
    for (size_t i = 0; i < kMaxFieldTerms; ++i) {
      if (i >= term_count) break;
      const uint4 next = __ldg(reinterpret_cast<const uint4*>(terms[i] + (column * stride) + row));
      sum = {sum.x ^ next.x, sum.y ^ next.y, sum.z ^ next.z, sum.w ^ next.w};
    }
    *reinterpret_cast<uint4*>(to[column] + row) = sum;
  }

  Rows<int8_t> to;  // column-major
  size_t sixteens;
  size_t stride;
  size_t term_count;
  const int8_t* terms[kMaxFieldTerms];
};

void add_terms(Rows<int8_t> to, std::span<const ByteMatrix> terms, cudaStream_t stream) {
  const ColumnMatrix shape(terms[0]);
  AddTerms step{to, shape.height / 16, shape.stride, terms.size(), {}};
  for (size_t i = 0; i < terms.size(); ++i) step.terms[i] = ColumnMatrix(terms[i]).data;
  for_each_index(terms[0].columns * step.sixteens, step, stream);
}

}  // namespace

void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms, cudaStream_t stream) {
  const ColumnMatrix sum(to);
  add_terms({sum.data, sum.stride}, terms, stream);
}

void field_product(Resources& resources, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) {
  if (batch == 0) return;
  const ColumnMatrix first(terms[0]);
  FieldOperands operands{first.data,
                         first.stride,
                         terms[0].rows,
                         terms[0].columns,
                         batch,
                         factors,
                         {},
                         static_cast<uint32_t>(sums.size())};
  std::ranges::copy(sums, operands.sums);
  if (terms.size() > 1) {
    // Once for the whole batch. A kernel that added them would do so for each group of queries.
    auto* total = resources.scratch<int8_t>(1, first.height * operands.columns);
    add_terms({total, first.height}, terms, resources.stream());
    operands.data = total;
    operands.stride = first.height;
  }
  if (resources.uses_bit_products()) {
    (batch <= 16 ? field_scan : field_tensor_product)(resources, operands);
  } else {
    (batch <= 6 ? field_scan : field_karatsuba_product)(resources, operands);
  }
}

}  // namespace blindfetch::gpu
