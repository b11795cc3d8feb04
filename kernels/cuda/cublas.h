// The few cuBLASLt calls that the word product makes. The library is opened at run time, so that a
// server starts on a machine without it.
#pragma once

#include <cublasLt.h>

namespace blindfetch::gpu {

// Pointers to cuBLASLt's functions, which cublas.cc names.
struct CublasLt {
  cublasStatus_t (*create)(cublasLtHandle_t*);
  cublasStatus_t (*destroy)(cublasLtHandle_t);

  cublasStatus_t (*create_operation)(cublasLtMatmulDesc_t*, cublasComputeType_t, cudaDataType_t);
  cublasStatus_t (*set_operation)(cublasLtMatmulDesc_t, cublasLtMatmulDescAttributes_t,
                                  const void* value, size_t bytes);
  cublasStatus_t (*destroy_operation)(cublasLtMatmulDesc_t);

  cublasStatus_t (*create_layout)(cublasLtMatrixLayout_t*, cudaDataType, uint64_t rows,
                                  uint64_t columns, int64_t stride);
  cublasStatus_t (*destroy_layout)(cublasLtMatrixLayout_t);

  cublasStatus_t (*create_preference)(cublasLtMatmulPreference_t*);
  cublasStatus_t (*set_preference)(cublasLtMatmulPreference_t, cublasLtMatmulPreferenceAttributes_t,
                                   const void* value, size_t bytes);
  cublasStatus_t (*destroy_preference)(cublasLtMatmulPreference_t);

  cublasStatus_t (*heuristic)(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t a,
                              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                              cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t, int wanted,
                              cublasLtMatmulHeuristicResult_t* results, int* count);
  cublasStatus_t (*matmul)(cublasLtHandle_t, cublasLtMatmulDesc_t, const void* alpha, const void* a,
                           cublasLtMatrixLayout_t, const void* b, cublasLtMatrixLayout_t,
                           const void* beta, const void* c, cublasLtMatrixLayout_t, void* d,
                           cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t*, void* workspace,
                           size_t workspace_bytes, cudaStream_t);
  const char* (*status_text)(cublasStatus_t);
};

// Returns the calls, and loads the library the first time. Throws a kDevice Error if it is missing.
const CublasLt& cublas_lt();

}  // namespace blindfetch::gpu
