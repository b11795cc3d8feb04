# Bundles the demo page's script, and writes the page's files as a C++ source.
# Usage: cmake -DESBUILD=PROGRAM -DOUTPUT=FILE -P demo_files.cmake
set(root ${CMAKE_CURRENT_LIST_DIR}/..)
set(demo ${root}/bindings/web/demo)
execute_process(COMMAND ${ESBUILD} ${demo}/demo.ts --bundle --format=esm --target=es2022 --log-level=warning
  WORKING_DIRECTORY ${root}/bindings/web OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
file(READ ${demo}/index.html page)
file(READ ${demo}/demo.css style)
configure_file(${root}/cli/server/demo_files.cc.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
