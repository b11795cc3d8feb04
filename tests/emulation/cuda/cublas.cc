// cuBLASLt's int8 product. It refuses any call that would miss the tensor cores or could overflow.
#include "kernels/cuda/cublas.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/sizes.h"

struct cublasLtContext {  // NOLINT(readability-identifier-naming): cuBLASLt's name
  int ordinal = 0;
};

namespace blindfetch::emulation {
namespace {

// The workspace that each candidate needs. The last is more than any caller should allow.
constexpr std::array<uint64_t, kCandidateCount + 1> kWorkspaces{0, 4 * kKiB, 0, 64 * kKiB, kGiB};

struct Operation : cublasLtMatmulDescOpaque_t {
  cublasComputeType_t compute;
  cudaDataType_t scale;
  int32_t first_order = CUBLAS_OP_N;
};

struct Layout : cublasLtMatrixLayoutOpaque_t {
  bool operator==(const Layout& other) const {
    return type == other.type && rows == other.rows && columns == other.columns &&
           stride == other.stride;
  }

  size_t bytes() const { return (((columns - 1) * stride) + rows) * (type == CUDA_R_8I ? 1 : 4); }

  cudaDataType type;
  size_t rows;
  size_t columns;
  size_t stride;
};

struct Preference : cublasLtMatmulPreferenceOpaque_t {
  uint64_t workspace = 0;
  std::array<uint32_t, 4> alignments{256, 256, 256, 256};
};

// What the words of a cublasLtMatmulAlgo_t hold. A candidate serves only the shape that it was
// offered for, and needs all the alignment that the caller's preference promised.
enum AlgorithmWord : uint8_t { kIndex, kAlignment, kFirstColumns, kSecondColumns, kTerms };

std::atomic<uint64_t> descriptors_made = 0;
std::mutex timing_mutex;
CandidateTiming timing;

// One candidate of each shape and order is not supported, and the others are in no fixed order.
std::optional<float> milliseconds_for(const CandidateRun& run) {
  const std::scoped_lock lock(timing_mutex);
  if (timing) return timing(run);
  const size_t mixed = ((3 * run.first_columns) + (5 * run.second_columns) + run.terms) / 16;
  if (mixed % kCandidateCount == run.index) return std::nullopt;
  return static_cast<float>(1 + (((mixed + 1) * (run.index + 2)) % 13));
}

template <class Full, class Opaque>
cublasStatus_t create(Opaque** descriptor, const Full& value) {
  ++descriptors_made;
  *descriptor = new Full(value);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Full, class Opaque>
cublasStatus_t destroy(Opaque* descriptor) {
  delete static_cast<Full*>(descriptor);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Value>
cublasStatus_t assign(Value& to, const void* value, size_t bytes) {
  if (bytes != sizeof to) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&to, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_operation(cublasLtMatmulDesc_t operation,
                             cublasLtMatmulDescAttributes_t attribute, const void* value,
                             size_t bytes) {
  if (attribute != CUBLASLT_MATMUL_DESC_TRANSA) return CUBLAS_STATUS_NOT_SUPPORTED;
  return assign(static_cast<Operation*>(operation)->first_order, value, bytes);
}

cublasStatus_t set_preference(cublasLtMatmulPreference_t opaque,
                              cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                              size_t bytes) {
  Preference& preference = *static_cast<Preference*>(opaque);
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) {
    return assign(preference.workspace, value, bytes);
  }
  const auto operand = static_cast<size_t>(attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
  if (operand >= preference.alignments.size()) return CUBLAS_STATUS_NOT_SUPPORTED;
  return assign(preference.alignments[operand], value, bytes);
}

const Layout& layout_of(cublasLtMatrixLayout_t opaque) { return *static_cast<Layout*>(opaque); }

cublasStatus_t check_call(cublasLtHandle_t handle, cublasLtMatmulDesc_t opaque, const Layout& a,
                          const Layout& b, const Layout& c, const Layout& d) {
  int selected = 0;
  cudaGetDevice(&selected);
  const auto is_valid = [](const Layout& one) {
    return one.rows > 0 && one.columns > 0 && one.stride >= one.rows;
  };
  if (selected != handle->ordinal || !is_valid(a) || !is_valid(b) || !is_valid(c) || c != d ||
      a.rows != b.rows || c.rows != a.columns || c.columns != b.columns) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const Operation& operation = *static_cast<Operation*>(opaque);
  if (operation.first_order != CUBLAS_OP_T || operation.compute != CUBLAS_COMPUTE_32I ||
      operation.scale != CUDA_R_32I || a.type != CUDA_R_8I || b.type != CUDA_R_8I ||
      c.type != CUDA_R_32I || a.rows > 131071 ||
      (a.rows | c.rows | c.columns | a.stride | b.stride | c.stride) % 16 != 0) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t heuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                         cublasLtMatrixLayout_t a_layout, cublasLtMatrixLayout_t b_layout,
                         cublasLtMatrixLayout_t c_layout, cublasLtMatrixLayout_t d_layout,
                         cublasLtMatmulPreference_t opaque, int wanted,
                         cublasLtMatmulHeuristicResult_t* results, int* count) {
  const Layout& a = layout_of(a_layout);
  const Layout& b = layout_of(b_layout);
  const cublasStatus_t status =
      check_call(handle, operation, a, b, layout_of(c_layout), layout_of(d_layout));
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  const Preference& preference = *static_cast<Preference*>(opaque);
  if (std::ranges::min(preference.alignments) < 16) return CUBLAS_STATUS_NOT_SUPPORTED;
  *count = 0;
  for (size_t i = 0; i < kWorkspaces.size() && *count < wanted; ++i) {
    if (kWorkspaces[i] > preference.workspace) continue;
    results[(*count)++] = {
        {{i, std::ranges::max(preference.alignments), a.columns, b.columns, a.rows}},
        kWorkspaces[i],
        CUBLAS_STATUS_SUCCESS};
  }
  return CUBLAS_STATUS_SUCCESS;
}

// Unchecked by the sanitizer, for speed: `matmul` has checked the operands' bounds.
[[gnu::no_sanitize_address]] int32_t dot(const int8_t* a, const int8_t* b, size_t terms) {
  int32_t sum = 0;
  for (size_t i = 0; i < terms; ++i) sum += a[i] * b[i];
  return sum;
}

bool is_operand(const void* data, size_t bytes, size_t alignment) {
  return reinterpret_cast<uintptr_t>(data) % alignment == 0 && is_device_memory(data, bytes);
}

cublasStatus_t matmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                      const void* first, cublasLtMatrixLayout_t a_layout, const void* second,
                      cublasLtMatrixLayout_t b_layout, const void* beta, const void* added,
                      cublasLtMatrixLayout_t c_layout, void* sums, cublasLtMatrixLayout_t d_layout,
                      const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                      size_t workspace_bytes, cudaStream_t stream) {
  const Layout& a = layout_of(a_layout);
  const Layout& b = layout_of(b_layout);
  const Layout& c = layout_of(c_layout);
  const cublasStatus_t status = check_call(handle, operation, a, b, c, layout_of(d_layout));
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  const auto& words = algorithm->data;
  const size_t needed = kWorkspaces.at(words[kIndex]);
  if (stream == nullptr || added != sums || words[kFirstColumns] != a.columns ||
      words[kSecondColumns] != b.columns || words[kTerms] != a.rows ||
      !is_operand(first, a.bytes(), words[kAlignment]) ||
      !is_operand(second, b.bytes(), words[kAlignment]) ||
      !is_operand(sums, c.bytes(), words[kAlignment]) || workspace_bytes < needed ||
      (workspace_bytes > 0 && !is_operand(workspace, workspace_bytes, 256)) ||
      *static_cast<const int32_t*>(alpha) != 1 || *static_cast<const int32_t*>(beta) != 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto milliseconds = milliseconds_for({a.columns, b.columns, a.rows, words[kIndex]});
  if (!milliseconds) return CUBLAS_STATUS_NOT_SUPPORTED;

  auto* to = static_cast<int32_t*>(sums);
  const auto compute = [=] {
    std::fill_n(static_cast<uint8_t*>(workspace), needed, 0xCD);
    for (size_t i = 0; i < a.columns; ++i) {
      for (size_t j = 0; j < b.columns; ++j) {
        to[(j * c.stride) + i] = dot(static_cast<const int8_t*>(first) + (i * a.stride),
                                     static_cast<const int8_t*>(second) + (j * b.stride), a.rows);
      }
    }
  };
  enqueue_product(stream, *milliseconds, compute, [=] {
    for (size_t j = 0; j < c.columns; ++j) std::memset(to + (j * c.stride), 0xCD, 4 * c.rows);
  });
  return CUBLAS_STATUS_SUCCESS;
}

constexpr gpu::CublasLt kCalls{
    [](cublasLtHandle_t* handle) {
      *handle = new cublasLtContext;
      cudaGetDevice(&(*handle)->ordinal);
      return CUBLAS_STATUS_SUCCESS;
    },
    destroy<cublasLtContext>,
    [](cublasLtMatmulDesc_t* operation, cublasComputeType_t compute, cudaDataType_t scale) {
      return create(operation, Operation{{}, compute, scale});
    },
    set_operation,
    destroy<Operation>,
    [](cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows, uint64_t columns,
       int64_t stride) {
      return create(layout, Layout{{}, type, rows, columns, static_cast<size_t>(stride)});
    },
    destroy<Layout>,
    [](cublasLtMatmulPreference_t* preference) { return create(preference, Preference{}); },
    set_preference,
    destroy<Preference>,
    heuristic,
    matmul,
    [](cublasStatus_t status) {
      return status == CUBLAS_STATUS_NOT_SUPPORTED ? "not supported" : "invalid value";
    }};

}  // namespace

void set_candidate_timing(CandidateTiming wanted) {
  const std::scoped_lock lock(timing_mutex);
  timing = std::move(wanted);
}

uint64_t cublas_descriptors_made() { return descriptors_made; }

}  // namespace blindfetch::emulation

const blindfetch::gpu::CublasLt& blindfetch::gpu::cublas_lt() { return emulation::kCalls; }
