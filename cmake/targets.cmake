# Compiler options, and the one way that a library is declared.
add_library(blindfetch_options INTERFACE)
target_include_directories(blindfetch_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(blindfetch_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-sign-conversion>" # which GCC leaves out of -Wconversion
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # Within a project that names no build type, a look-up would be many times slower.
  add_compile_options(-O2)
endif()
if(BLINDFETCH_WERROR)
  target_compile_options(blindfetch_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these inside its own <string> and <immintrin.h>.
  target_compile_options(blindfetch_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()

# USES is all that the library may depend on: linking enforces it for code, and the `layering`
# test for headers.
function(blindfetch_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(blindfetch_${name} STATIC EXCLUDE_FROM_ALL ${ARG_SOURCES})
  target_link_libraries(blindfetch_${name} PUBLIC ${ARG_USES} PRIVATE blindfetch_options)
  if(NOT name MATCHES "^(base|summary)$|kernel|test|emulated|devices")
    blindfetch_use_precompiled(blindfetch_${name})
  endif()
  # What guides the fuzzers. It would slow arithmetic, whose branches tell them nothing.
  if(NOT name MATCHES "kernel|test|emulated")
    target_compile_options(blindfetch_${name} PRIVATE ${BLINDFETCH_FUZZ_COVERAGE})
  endif()
endfunction()

function(blindfetch_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_compile_definitions(${name} PRIVATE BLINDFETCH_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE ${ARG_USES} blindfetch_options)
  if(BLINDFETCH_SANITIZE)
    target_compile_options(${name} PRIVATE -O0) # its time goes to compiling, and to its libraries
  endif()
endfunction()

# Sets `variable` to the folders that a registry names: the last argument of each of its lines.
function(blindfetch_registered registry variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
  file(STRINGS ${registry} folders REGEX "^BLINDFETCH_")
  list(TRANSFORM folders REPLACE "^.*[(\"]([a-z0-9_/]+)\"?\\)$" "\\1")
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()
