# Finds the CUDA toolkit and sets BLINDFETCH_HAS_CUDA.
set(BLINDFETCH_HAS_CUDA OFF)
if(NOT BLINDFETCH_SERVER)
  return()
elseif(BLINDFETCH_CUDA)
  find_program(BLINDFETCH_NVCC nvcc PATHS /usr/local/cuda/bin)
  if(BLINDFETCH_NVCC)
    set(BLINDFETCH_HAS_CUDA ON)
  elseif(NOT BLINDFETCH_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "BLINDFETCH_CUDA is ON, but nvcc was not found")
  endif()
endif()

if(NOT BLINDFETCH_HAS_CUDA)
  message(STATUS "blindfetch: no CUDA toolkit in use, so this build is CPU-only")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${BLINDFETCH_NVCC})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90) # 90 also embeds PTX, for later chips
endif()
enable_language(CUDA)
# CMake 3.25 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # targets name CUDA::cudart_static themselves
find_package(CUDAToolkit 12 REQUIRED)
message(STATUS "blindfetch: CUDA ${CUDAToolkit_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")
