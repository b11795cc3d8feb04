# Builds everything under the sanitizer that BLINDFETCH_SANITIZE names.
if(NOT BLINDFETCH_SANITIZE)
  return()
elseif(BLINDFETCH_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(BLINDFETCH_FUZZ_COVERAGE -fsanitize=fuzzer-no-link)
elseif(BLINDFETCH_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "BLINDFETCH_SANITIZE is address or thread, not ${BLINDFETCH_SANITIZE}")
endif()
add_compile_options(${sanitizers} -O1 -gline-tables-only -fdebug-compilation-dir=.
                    -fno-omit-frame-pointer)
add_link_options(${sanitizers})
# Debian's gRPC and Abseil are built so, and their types differ without it.
add_compile_definitions(NDEBUG)
