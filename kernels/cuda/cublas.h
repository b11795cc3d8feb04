// The few cuBLAS calls that the word product makes. The library is opened at run time, so that a
// server starts on a machine without it.
#pragma once

#include <cublas_v2.h>

namespace blindfetch::gpu {

// Pointers to cublasCreate, cublasDestroy, cublasSetStream, cublasGemmEx and cublasGetStatusString.
struct Cublas {
  cublasStatus_t (*create)(cublasHandle_t*);
  cublasStatus_t (*destroy)(cublasHandle_t);
  cublasStatus_t (*set_stream)(cublasHandle_t, cudaStream_t);
  cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                         const void* alpha, const void* a, cudaDataType, int lda, const void* b,
                         cudaDataType, int ldb, const void* beta, void* c, cudaDataType, int ldc,
                         cublasComputeType_t, cublasGemmAlgo_t);
  const char* (*status_text)(cublasStatus_t);
};

// Returns the calls, and loads the library the first time. Throws a kDevice Error if it is missing.
const Cublas& cublas();

}  // namespace blindfetch::gpu
