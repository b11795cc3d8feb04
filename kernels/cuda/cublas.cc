#include "kernels/cuda/cublas.h"

#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "base/error.h"

namespace blindfetch::gpu {
namespace {

// Never evaluated: these compile only if the toolkit declares the signatures that CublasLt has.
static_assert(
    std::is_class_v<decltype(CublasLt{
        cublasLtCreate, cublasLtDestroy, cublasLtMatmulDescCreate, cublasLtMatmulDescSetAttribute,
        cublasLtMatmulDescDestroy, cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy,
        cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceSetAttribute,
        cublasLtMatmulPreferenceDestroy, cublasLtMatmulAlgoGetHeuristic, cublasLtMatmul,
        cublasLtGetStatusString})>);

template <class Function>
void bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail(ErrorKind::kDevice, "cuBLASLt has no ", name);
}

CublasLt open_cublas_lt() {
  const std::string name = concat("libcublasLt.so.", CUBLAS_VER_MAJOR);
  void* library = nullptr;
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    if (library == nullptr) library = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (library == nullptr) {
    fail(ErrorKind::kDevice, "cannot load ", name, "; install cuBLAS or add it to LD_LIBRARY_PATH");
  }
  CublasLt calls{};
  bind(library, "cublasLtCreate", calls.create);
  bind(library, "cublasLtDestroy", calls.destroy);
  bind(library, "cublasLtMatmulDescCreate", calls.create_operation);
  bind(library, "cublasLtMatmulDescSetAttribute", calls.set_operation);
  bind(library, "cublasLtMatmulDescDestroy", calls.destroy_operation);
  bind(library, "cublasLtMatrixLayoutCreate", calls.create_layout);
  bind(library, "cublasLtMatrixLayoutDestroy", calls.destroy_layout);
  bind(library, "cublasLtMatmulPreferenceCreate", calls.create_preference);
  bind(library, "cublasLtMatmulPreferenceSetAttribute", calls.set_preference);
  bind(library, "cublasLtMatmulPreferenceDestroy", calls.destroy_preference);
  bind(library, "cublasLtMatmulAlgoGetHeuristic", calls.heuristic);
  bind(library, "cublasLtMatmul", calls.matmul);
  bind(library, "cublasLtGetStatusString", calls.status_text);
  return calls;
}

}  // namespace

const CublasLt& cublas_lt() {
  static const CublasLt kCalls = open_cublas_lt();
  return kCalls;
}

}  // namespace blindfetch::gpu
