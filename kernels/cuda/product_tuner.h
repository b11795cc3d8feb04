// The int8 product under the word product, by the fastest of cuBLASLt's kernels for each shape.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <vector>

#include "kernels/cuda/cublas.h"
#include "kernels/cuda/resources.h"

namespace blindfetch::gpu {

// The operands of a product of each column of a matrix with each row of limbs, all signed bytes.
// The pointers are to the GPU's memory. They and all the sizes are multiples of 16.
struct LimbProduct {
  struct Shape {
    auto operator<=>(const Shape&) const = default;

    size_t terms;  // the length of a column, and of a row of limbs; below 2^17
    size_t columns;
    size_t column_stride;
    size_t limb_rows;
  };

  Shape shape;
  const int8_t* matrix;
  const int8_t* limbs;  // the rows have no gaps between them
  int32_t* sums;        // limb_rows * columns of them, which are overwritten
};

// Which operand cuBLASLt takes first. That one's index runs fastest in the sums.
enum class OperandOrder : uint8_t { kMatrixFirst, kLimbsFirst };

// Owns a GPU's cuBLASLt handle, and the kernel that it has chosen for each shape. cuBLASLt's first
// choice need not be its fastest, so the tuner times the candidates of both orders.
class ProductTuner {
 public:
  // The most shapes that it remembers. Past that, it forgets the one that was used longest ago.
  static constexpr size_t kMostShapes = 1024;

  // Loads cuBLASLt, or throws a kDevice Error. `resources` must outlive this object.
  explicit ProductTuner(const Resources& resources);

  // Queues the product on the compute stream, and returns the order that it is in. The first call
  // for a shape may allocate, and it waits for the timings if the matrix has 1 MiB or more. Later
  // calls do neither. Throws a kDevice Error if no candidate works or the GPU fails.
  OperandOrder multiply(const LimbProduct& product);

 private:
  // One of cuBLASLt's kernels, with the descriptors of the operands that it takes.
  struct Candidate {
    OperandOrder order;
    std::shared_ptr<cublasLtMatrixLayoutOpaque_t> first;
    std::shared_ptr<cublasLtMatrixLayoutOpaque_t> second;
    std::shared_ptr<cublasLtMatrixLayoutOpaque_t> sums;
    cublasLtMatmulAlgo_t algorithm;
    size_t workspace_bytes;
  };

  struct Choice {
    Candidate candidate;
    uint64_t last_use;
  };

  std::vector<Candidate> candidates(const LimbProduct::Shape& shape) const;

  // Queues the product, unless cuBLASLt answers that it does not support this candidate.
  bool try_run(const Candidate& candidate, const LimbProduct& product);

  // These choose a candidate, and leave its product queued.
  Candidate run_first(const LimbProduct& product);
  Candidate run_fastest(const LimbProduct& product);

  // Queues the product by a candidate that has worked before.
  void run(const Candidate& candidate, const LimbProduct& product);

  const Resources& resources_;
  std::shared_ptr<cublasLtContext> handle_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> preference_;
  Allocation workspace_;
  size_t workspace_bytes_ = 0;
  std::map<LimbProduct::Shape, Choice> choices_;
  uint64_t calls_ = 0;
};

}  // namespace blindfetch::gpu
