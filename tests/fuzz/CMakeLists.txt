# Compiled in every build, so that the targets never fall behind. Only Clang can link them.
add_library(fuzz_targets OBJECT file_targets.cc http_target.cc input_targets.cc log_targets.cc main.cc
  message_targets.cc protection_targets.cc)
target_link_libraries(fuzz_targets
  PRIVATE blindfetch_filter_client blindfetch_options blindfetch_summary blindfetch_test_support
          CLI11::CLI11)
if(BLINDFETCH_SANITIZE STREQUAL "address")
  blindfetch_program(fuzzer USES fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
