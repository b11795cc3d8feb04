# The emulated devices: the real kernel sources, under AddressSanitizer. Never shipped or timed.
set(CMAKE_UNITY_BUILD OFF) # as in kernels/
add_compile_options(-O1)
find_package(Boost REQUIRED COMPONENTS context)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)

blindfetch_library(emulated_avx512 SOURCES avx512/emulated_avx512.cc
  USES blindfetch_kernels_cpu blindfetch_sanitized)
target_include_directories(blindfetch_emulated_avx512 SYSTEM BEFORE PRIVATE avx512)
target_compile_options(blindfetch_emulated_avx512 PRIVATE -O1 -Wno-psabi)

add_library(blindfetch_sanitized INTERFACE)
target_compile_options(blindfetch_sanitized INTERFACE
  -g1 -fsanitize=address,alignment -fno-sanitize-recover=all)
target_link_options(blindfetch_sanitized INTERFACE -fsanitize=address,alignment)

blindfetch_library(emulated_devices
  SOURCES ../support/emulated_devices.cc
  USES blindfetch_emulated_avx512 blindfetch_kernels_check)

if(NOT BLINDFETCH_HAS_CUDA)
  message(STATUS "blindfetch: the emulated GPU needs the toolkit's Thrust, so it is left out")
  return()
endif()

find_path(THRUST_INCLUDE_DIR thrust/for_each.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl NO_DEFAULT_PATH REQUIRED)
set_source_files_properties(${BLINDFETCH_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
blindfetch_library(emulated_cuda
  SOURCES ${BLINDFETCH_CUDA_SOURCES} cuda/blocks.cc cuda/cublas.cc cuda/runtime.cc cuda/streams.cc
  USES blindfetch_kernels_cpu blindfetch_sanitized Boost::context)
target_include_directories(blindfetch_emulated_cuda PUBLIC cuda)
target_include_directories(blindfetch_emulated_cuda SYSTEM PUBLIC
  ${THRUST_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(blindfetch_emulated_cuda
  PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP BLINDFETCH_EMULATED_CUDA)
target_compile_options(blindfetch_emulated_cuda PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(blindfetch_emulated_devices PUBLIC blindfetch_emulated_cuda)
