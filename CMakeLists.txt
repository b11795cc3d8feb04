# Under a declared minimum of 3.25, FindCUDAToolkit fails on CUDA 13.
cmake_minimum_required(VERSION 3.24)
project(blindfetch VERSION 0.2.0 LANGUAGES CXX)

# Within another project, only the client library is built.
include(CMakeDependentOption)
cmake_dependent_option(BLINDFETCH_SERVER "Build the server and the benchmarks" ON
                       PROJECT_IS_TOP_LEVEL OFF)
cmake_dependent_option(BLINDFETCH_TESTS "Build the tests" ON BLINDFETCH_SERVER OFF)
cmake_dependent_option(BLINDFETCH_STATIC_GRPC "Link gRPC into the client program, which starts sooner"
                       ON PROJECT_IS_TOP_LEVEL OFF)
option(BLINDFETCH_KERNELS_ONLY "Build only kernels/, its tests and its timings" OFF)
option(BLINDFETCH_WERROR "Treat warnings as errors" OFF)
set(BLINDFETCH_CUDA AUTO CACHE STRING "Build the CUDA device: AUTO (where nvcc works), ON or OFF")
set(BLINDFETCH_MPI AUTO CACHE STRING "Serve under mpirun: AUTO (where Open MPI is found), ON or OFF")
set(BLINDFETCH_PYTHON "" CACHE FILEPATH "An interpreter with nanobind, to build the Python module for")
set(BLINDFETCH_SANITIZE "" CACHE STRING "With Clang: address (and undefined behaviour) or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The static libraries go into the shared one too. With hidden names, that costs no inlining.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# A program then has only the functions that it calls, although a unity build gives it many at once.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections>")
# Every target has the flags with which the shared headers are precompiled.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-pthread>")
# These two let ccache keep what is compiled with those headers.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
add_link_options(LINKER:--gc-sections)

include(cmake/cuda.cmake)
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)
include(cmake/dependencies.cmake)
include(cmake/precompiled_headers.cmake)

add_subdirectory(base)
add_subdirectory(kernels)
if(NOT BLINDFETCH_KERNELS_ONLY)
  foreach(folder proto rpc crypto layouts schemes planner client)
    add_subdirectory(${folder})
  endforeach()
  if(BLINDFETCH_SERVER)
    foreach(folder host ingest server)
      add_subdirectory(${folder})
    endforeach()
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(filter)
    add_subdirectory(cli)
  endif()
endif()
if(SKBUILD OR BLINDFETCH_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(BLINDFETCH_SERVER)
  add_subdirectory(bench)
endif()
if(BLINDFETCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NOT BLINDFETCH_KERNELS_ONLY)
  include(cmake/install.cmake)
endif()
