// cuBLAS's int8 product. It refuses any call that would miss the tensor cores or could overflow.
#include "kernels/cuda/cublas.h"

#include <cuda_runtime.h>

struct cublasContext {  // NOLINT(readability-identifier-naming): cuBLAS's name
  cudaStream_t stream = nullptr;
};

namespace blindfetch::gpu {
namespace {

// Unchecked by the sanitizer, for speed: `gemm` has checked the operands' bounds.
[[gnu::no_sanitize_address]] int32_t dot(const int8_t* a, const int8_t* b, size_t terms) {
  int32_t sum = 0;
  for (size_t i = 0; i < terms; ++i) sum += a[i] * b[i];
  return sum;
}

bool is_operand(const void* data, int height, int width, int stride, size_t item_bytes) {
  const size_t extent =
      (static_cast<size_t>(width - 1) * static_cast<size_t>(stride)) + static_cast<size_t>(height);
  return height > 0 && width > 0 && stride >= height &&
         emulation::is_device_memory(data, extent * item_bytes);
}

bool is_aligned(const void* data, int stride) {
  return reinterpret_cast<uintptr_t>(data) % 16 == 0 && stride % 16 == 0;
}

cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t a_order, cublasOperation_t b_order,
                    int m, int n, int k, const void* alpha, const void* a, cudaDataType a_type,
                    int lda, const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                    cudaDataType c_type, int ldc, cublasComputeType_t compute,
                    cublasGemmAlgo_t /*algorithm*/) {
  if (!is_operand(a, k, m, lda, 1) || !is_operand(b, k, n, ldb, 1) ||
      !is_operand(c, m, n, ldc, 4) || handle->stream == nullptr) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (a_order != CUBLAS_OP_T || b_order != CUBLAS_OP_N || a_type != CUDA_R_8I ||
      b_type != CUDA_R_8I || c_type != CUDA_R_32I || compute != CUBLAS_COMPUTE_32I || m % 16 != 0 ||
      n % 16 != 0 || k % 16 != 0 || k > 131071 || !is_aligned(a, lda) || !is_aligned(b, ldb) ||
      !is_aligned(c, ldc) || *static_cast<const int32_t*>(alpha) != 1 ||
      *static_cast<const int32_t*>(beta) != 0) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  emulation::enqueue(handle->stream, [=] {
    for (ptrdiff_t i = 0; i < m; ++i) {
      for (ptrdiff_t j = 0; j < n; ++j) {
        static_cast<int32_t*>(c)[(j * ldc) + i] =
            dot(static_cast<const int8_t*>(a) + (i * lda),
                static_cast<const int8_t*>(b) + (j * ldb), static_cast<size_t>(k));
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

const Cublas& cublas() {
  static constexpr Cublas kCalls{[](cublasHandle_t* handle) {
                                   *handle = new cublasContext;
                                   return CUBLAS_STATUS_SUCCESS;
                                 },
                                 [](cublasHandle_t handle) {
                                   delete handle;
                                   return CUBLAS_STATUS_SUCCESS;
                                 },
                                 [](cublasHandle_t handle, cudaStream_t stream) {
                                   handle->stream = stream;
                                   return CUBLAS_STATUS_SUCCESS;
                                 },
                                 gemm,
                                 [](cublasStatus_t status) {
                                   return status == CUBLAS_STATUS_NOT_SUPPORTED ? "not supported"
                                                                                : "invalid value";
                                 }};
  return kCalls;
}

}  // namespace blindfetch::gpu
