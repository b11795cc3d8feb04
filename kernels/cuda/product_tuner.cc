#include "kernels/cuda/product_tuner.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch::gpu {
namespace {

constexpr int kCandidatesPerOrder = 12;
constexpr uint64_t kMostWorkspaceBytes = 64 * kMiB;

// A block of a short matrix is aligned no further than this. cuBLASLt would assume 256 bytes.
constexpr uint32_t kOperandAlignment = 16;

// Below this size of matrix, a timing would measure little but the launch.
constexpr size_t kLeastTimedBytes = kMiB;

// With more rows of limbs as its second operand, cuBLAS 13 picks an H100 kernel of half the speed.
// This decides the order of a product that is not timed.
constexpr size_t kMostLimbsSecond = 128;

// Describes a matrix whose columns are contiguous.
std::shared_ptr<cublasLtMatrixLayoutOpaque_t> make_layout(cudaDataType type, size_t rows,
                                                          size_t columns, size_t stride) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublas_lt().create_layout(&layout, type, rows, columns, static_cast<int64_t>(stride)),
        "describe a matrix");
  return {layout, cublas_lt().destroy_layout};
}

std::shared_ptr<CUevent_st> make_timing_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "create an event");
  return {event, [](cudaEvent_t old) { cudaEventDestroy(old); }};
}

[[noreturn]] void fail_without_kernel(const LimbProduct::Shape& shape) {
  fail(ErrorKind::kDevice, "cuBLASLt has no kernel for ", shape.limb_rows, " x ", shape.terms,
       " x ", shape.columns, " signed bytes");
}

}  // namespace

ProductTuner::ProductTuner(const Resources& resources) : resources_(resources) {
  const CublasLt& calls = cublas_lt();
  select_gpu(resources.ordinal());
  cublasLtHandle_t handle = nullptr;
  check(calls.create(&handle), "start");
  handle_.reset(handle, [ordinal = resources.ordinal()](cublasLtHandle_t old) {
    const ScopedGpu selection(ordinal);
    cublas_lt().destroy(old);
  });

  cublasLtMatmulDesc_t operation = nullptr;
  check(calls.create_operation(&operation, CUBLAS_COMPUTE_32I, CUDA_R_32I), "describe a product");
  operation_.reset(operation, calls.destroy_operation);
  const int32_t transposed = CUBLAS_OP_T;
  check(calls.set_operation(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed),
        "describe a product");

  cublasLtMatmulPreference_t preference = nullptr;
  check(calls.create_preference(&preference), "take its preferences");
  preference_.reset(preference, calls.destroy_preference);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check(calls.set_preference(preference, attribute, &value, sizeof value),
          "take its preferences");
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, kOperandAlignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, kOperandAlignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, kOperandAlignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, kOperandAlignment);
}

std::vector<ProductTuner::Candidate> ProductTuner::candidates(
    const LimbProduct::Shape& shape) const {
  const auto matrix = make_layout(CUDA_R_8I, shape.terms, shape.columns, shape.column_stride);
  const auto limbs = make_layout(CUDA_R_8I, shape.terms, shape.limb_rows, shape.terms);
  std::array orders{
      Candidate{OperandOrder::kMatrixFirst,
                matrix,
                limbs,
                make_layout(CUDA_R_32I, shape.columns, shape.limb_rows, shape.columns),
                {},
                0},
      Candidate{OperandOrder::kLimbsFirst,
                limbs,
                matrix,
                make_layout(CUDA_R_32I, shape.limb_rows, shape.columns, shape.limb_rows),
                {},
                0}};
  if (shape.limb_rows > kMostLimbsSecond) std::swap(orders[0], orders[1]);

  select_gpu(resources_.ordinal());
  std::vector<Candidate> all;
  for (Candidate& next : orders) {
    std::array<cublasLtMatmulHeuristicResult_t, kCandidatesPerOrder> results{};
    int count = 0;
    const cublasStatus_t status = cublas_lt().heuristic(
        handle_.get(), operation_.get(), next.first.get(), next.second.get(), next.sums.get(),
        next.sums.get(), preference_.get(), kCandidatesPerOrder, results.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) continue;
    check(status, "list its kernels");
    for (const auto& result : std::span(results).first(static_cast<size_t>(count))) {
      if (result.state != CUBLAS_STATUS_SUCCESS) continue;
      next.algorithm = result.algo;
      next.workspace_bytes = result.workspaceSize;
      all.push_back(next);
    }
  }
  return all;
}

bool ProductTuner::try_run(const Candidate& candidate, const LimbProduct& product) {
  if (candidate.workspace_bytes > workspace_bytes_) {
    workspace_ = {};
    workspace_bytes_ = 0;
    workspace_ = resources_.allocate(candidate.workspace_bytes);
    workspace_bytes_ = candidate.workspace_bytes;
  }
  const int32_t one = 1;
  const int32_t zero = 0;
  const bool limbs_first = candidate.order == OperandOrder::kLimbsFirst;
  const cublasStatus_t status = cublas_lt().matmul(
      handle_.get(), operation_.get(), &one, limbs_first ? product.limbs : product.matrix,
      candidate.first.get(), limbs_first ? product.matrix : product.limbs, candidate.second.get(),
      &zero, product.sums, candidate.sums.get(), product.sums, candidate.sums.get(),
      &candidate.algorithm, workspace_.data(), workspace_bytes_, resources_.stream());
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
    cudaGetLastError();  // so that a later launch is not blamed for this
    return false;
  }
  check(status, "multiply");
  return true;
}

void ProductTuner::run(const Candidate& candidate, const LimbProduct& product) {
  if (!try_run(candidate, product)) fail_without_kernel(product.shape);
}

ProductTuner::Candidate ProductTuner::run_first(const LimbProduct& product) {
  for (const Candidate& candidate : candidates(product.shape)) {
    if (try_run(candidate, product)) return candidate;
  }
  fail_without_kernel(product.shape);
}

ProductTuner::Candidate ProductTuner::run_fastest(const LimbProduct& product) {
  const std::vector<Candidate> all = candidates(product.shape);
  cudaStream_t stream = resources_.stream();
  const auto start = make_timing_event();
  const auto stop = make_timing_event();
  const Candidate* fastest = nullptr;
  float least = std::numeric_limits<float>::infinity();
  for (const Candidate& candidate : all) {
    // The first run loads the kernel, and keeps the GPU busy while the second is launched.
    if (!try_run(candidate, product)) continue;
    check(cudaEventRecord(start.get(), stream), "time a product");
    run(candidate, product);
    check(cudaEventRecord(stop.get(), stream), "time a product");
    check(cudaEventSynchronize(stop.get()), "time a product");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "time a product");
    if (milliseconds < least) {
      least = milliseconds;
      fastest = &candidate;
    }
  }
  if (fastest == nullptr) fail_without_kernel(product.shape);
  run(*fastest, product);
  return *fastest;
}

OperandOrder ProductTuner::multiply(const LimbProduct& product) {
  ++calls_;
  if (const auto known = choices_.find(product.shape); known != choices_.end()) {
    known->second.last_use = calls_;
    run(known->second.candidate, product);
    return known->second.candidate.order;
  }
  const bool timed = product.shape.terms * product.shape.columns >= kLeastTimedBytes;
  const Candidate chosen = timed ? run_fastest(product) : run_first(product);
  if (choices_.size() == kMostShapes) {
    choices_.erase(std::ranges::min_element(
        choices_, {}, [](const auto& entry) { return entry.second.last_use; }));
  }
  choices_.emplace(product.shape, Choice{chosen, calls_});
  return chosen.order;
}

}  // namespace blindfetch::gpu
