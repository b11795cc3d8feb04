#include "kernels/cuda/cublas.h"

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace blindfetch::gpu {
namespace {

// Never evaluated: these compile only if the toolkit declares the signatures that Cublas has.
static_assert(std::is_class_v<decltype(Cublas{cublasCreate_v2, cublasDestroy_v2, cublasSetStream_v2,
                                              cublasGemmEx, cublasGetStatusString})>);

template <class Function>
void bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail(ErrorKind::kDevice, "cuBLAS has no ", name);
}

Cublas open_cublas() {
  const std::string name = concat("libcublas.so.", CUBLAS_VER_MAJOR);
  void* library = nullptr;
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    if (library == nullptr) library = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (library == nullptr) {
    fail(ErrorKind::kDevice, "cannot load ", name, "; install cuBLAS or add it to LD_LIBRARY_PATH");
  }
  Cublas calls{};
  bind(library, "cublasCreate_v2", calls.create);
  bind(library, "cublasDestroy_v2", calls.destroy);
  bind(library, "cublasSetStream_v2", calls.set_stream);
  bind(library, "cublasGemmEx", calls.gemm);
  bind(library, "cublasGetStatusString", calls.status_text);
  return calls;
}

}  // namespace

const Cublas& cublas() {
  static const Cublas kCalls = open_cublas();
  return kCalls;
}

}  // namespace blindfetch::gpu
