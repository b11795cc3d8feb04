# Most libraries reach Protobuf's headers and the same standard ones, so those are parsed once.
# `blindfetch_use_precompiled(TARGET)` is for a target that is compiled with the usual flags.
function(blindfetch_use_precompiled target)
  if(TARGET blindfetch_precompiled)
    target_precompile_headers(${target} REUSE_FROM blindfetch_precompiled)
    target_compile_options(${target} PRIVATE ${BLINDFETCH_FUZZ_COVERAGE})
  endif()
endfunction()

if(BLINDFETCH_KERNELS_ONLY)
  return()
endif()

set(empty ${PROJECT_BINARY_DIR}/generated/precompiled.cc)
file(CONFIGURE OUTPUT ${empty} CONTENT "")
add_library(blindfetch_precompiled OBJECT EXCLUDE_FROM_ALL ${empty})
target_link_libraries(blindfetch_precompiled PRIVATE blindfetch_protobuf)
target_compile_options(blindfetch_precompiled PRIVATE ${BLINDFETCH_FUZZ_COVERAGE})
target_precompile_headers(blindfetch_precompiled PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <future> <map> <set> <sstream> <thread>
  <google/protobuf/extension_set.h> <google/protobuf/generated_message_reflection.h>
  <google/protobuf/map_field.h> <google/protobuf/message.h>)
