# Parsing options and printing take no time worth saving, and CLI11 is slow to optimize.
add_compile_options(-O1)

blindfetch_library(summary
  SOURCES common/summary.cc
  USES blindfetch_layouts blindfetch_planner)

blindfetch_program(blindfetch
  SOURCES client/answer_output.cc client/commands.cc client/connection_flags.cc
          client/filter_commands.cc client/lookup_commands.cc client/main.cc client/print_answer.cc
          client/tree_head_flags.cc client/user_input.cc
  USES blindfetch_client blindfetch_filter_client blindfetch_summary CLI11::CLI11)
set_target_properties(blindfetch PROPERTIES STATIC_GRPC ON)

if(NOT BLINDFETCH_SERVER)
  return()
endif()
set(web ${PROJECT_SOURCE_DIR}/bindings/web)
set(demo_script ${PROJECT_SOURCE_DIR}/cmake/demo_files.cmake)
file(GLOB_RECURSE demo_sources CONFIGURE_DEPENDS ${web}/demo/* ${web}/src/*.ts)
add_custom_command(OUTPUT demo_files.cc DEPENDS ${demo_sources} ${demo_script} server/demo_files.cc.in
  COMMAND ${CMAKE_COMMAND} -DESBUILD=${BLINDFETCH_ESBUILD}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/demo_files.cc -P ${demo_script})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/demo_files.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

blindfetch_program(blindfetch-server
  SOURCES server/build_report.cc server/commands.cc server/filter_command.cc server/main.cc
          server/plan.cc server/protection_flags.cc server/rank.cc server/replacing.cc
          server/serve.cc server/service_flags.cc server/signals.cc server/update_commands.cc
          ${CMAKE_CURRENT_BINARY_DIR}/demo_files.cc
  USES blindfetch_filter_server blindfetch_kernels blindfetch_key_files blindfetch_ranks
       blindfetch_server blindfetch_summary CLI11::CLI11)
