set(is_unity_build ${CMAKE_UNITY_BUILD})
# Each CPU file is tuned by itself, and needs none of the large headers that a unity build would share.
set(CMAKE_UNITY_BUILD OFF)

# What a client may use: the interface, the rings and the CPU.
blindfetch_library(kernels_cpu
  SOURCES ring.cc strassen.cc strassen_tuner.cc transfers.cc cpu/bit_fields.cc cpu/centred.cc
          cpu/cmux.cc cpu/cpu_device.cc cpu/dispatch.cc cpu/field_product.cc cpu/panel_matrix.cc
          cpu/point_function.cc cpu/poly_arithmetic.cc cpu/portable.cc cpu/ring_matrix.cc
          cpu/scattered_sums.cc cpu/subfield.cc cpu/word_product.cc cpu/xor_product.cc
  USES blindfetch_base)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_library(blindfetch_kernels_x86 OBJECT
    cpu/aes_ni.cc cpu/avx2.cc cpu/avx2_field.cc cpu/avx2_sliced.cc cpu/avx2_strassen.cc
    cpu/avx2_word.cc cpu/avx512.cc cpu/avx512_gfni.cc cpu/avx512_gfni_sliced.cc
    cpu/avx512_gfni_xor.cc cpu/avx512_ifma.cc)
  target_link_libraries(blindfetch_kernels_x86 PRIVATE blindfetch_options)
  # Interleaving independent butterflies before registers are assigned speeds the NTT by up to 20%.
  target_compile_options(blindfetch_kernels_x86
    PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  set_source_files_properties(cpu/aes_ni.cc PROPERTIES COMPILE_OPTIONS "-maes;-mavx2")
  set_source_files_properties(cpu/avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(cpu/avx512.cc PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512vnni")
  # Here any reordering makes GCC spill the sums.
  set(in_order "$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns$<SEMICOLON>-fno-tree-ter>")
  set_source_files_properties(cpu/avx2_field.cc cpu/avx2_sliced.cc cpu/avx2_strassen.cc
    cpu/avx2_word.cc PROPERTIES COMPILE_OPTIONS "-mavx2;${in_order}")
  set_source_files_properties(cpu/avx512_gfni.cc cpu/avx512_gfni_sliced.cc cpu/avx512_gfni_xor.cc
    PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mgfni;${in_order}")
  set_source_files_properties(cpu/avx512_ifma.cc PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512ifma")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 raises this inside its own <immintrin.h>.
    set_property(SOURCE cpu/avx512.cc cpu/avx512_gfni_sliced.cc
      APPEND PROPERTY COMPILE_OPTIONS -Wno-uninitialized)
  endif()
  target_sources(blindfetch_kernels_cpu PRIVATE $<TARGET_OBJECTS:blindfetch_kernels_x86>)
endif()

if(BLINDFETCH_SANITIZE)
  # The checks make small functions look too large to inline, and each call then has checks too.
  foreach(target blindfetch_kernels_cpu blindfetch_kernels_x86)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O2 -mllvm=-inline-threshold=1000)
    endif()
  endforeach()
endif()

blindfetch_library(kernels_check
  SOURCES cases.cc reference/reference_device.cc ring_cases.cc self_test.cc
  USES blindfetch_kernels_cpu)

# The tests compile these same files against their emulation of CUDA.
set(cuda_sources cuda/cmux.cu cuda/cuda_device.cc cuda/elementwise.cu cuda/events.cc
                 cuda/field_karatsuba.cu cuda/field_product.cu cuda/field_scan.cu
                 cuda/field_tensor.cu cuda/movement.cu cuda/point_function.cu cuda/product_tuner.cc
                 cuda/resources.cc cuda/ring_product.cu cuda/staging.cc cuda/transforms.cu
                 cuda/word_product.cu cuda/xor_product.cu)
list(TRANSFORM cuda_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(BLINDFETCH_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

blindfetch_library(kernels SOURCES open_device.cc USES blindfetch_kernels_check)
if(BLINDFETCH_HAS_CUDA)
  if(is_unity_build)
    # Thrust is most of each file's time, and CMake's own unity build leaves CUDA out.
    set(includes ${cuda_sources})
    list(FILTER includes INCLUDE REGEX "[.]cu$")
    list(REMOVE_ITEM cuda_sources ${includes})
    list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
    list(JOIN includes "" includes)
    file(CONFIGURE OUTPUT unity.cu CONTENT "${includes}")
    list(APPEND cuda_sources ${CMAKE_CURRENT_BINARY_DIR}/unity.cu)
  endif()
  target_sources(blindfetch_kernels PRIVATE ${cuda_sources} cuda/cublas.cc)
  target_link_libraries(blindfetch_kernels PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # No kernel spills under this compiler. Another may, and that must not stop its build.
  if(CUDAToolkit_VERSION MATCHES "^13\\.0\\.")
    target_compile_options(blindfetch_kernels
      PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills,-warn-lmem-usage>")
  endif()
else()
  target_sources(blindfetch_kernels PRIVATE cuda/no_cuda.cc)
endif()
