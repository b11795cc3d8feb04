set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

blindfetch_library(native_devices SOURCES support/native_devices.cc USES blindfetch_kernels)
add_library(kernel_suite OBJECT kernels/kernel_suite.cc)
target_link_libraries(kernel_suite PRIVATE blindfetch_options)

blindfetch_program(kernel-suite USES kernel_suite blindfetch_native_devices)
add_test(NAME kernels COMMAND kernel-suite)
#if(BLINDFETCH_KERNELS_ONLY)
#  return()
#endif()

add_subdirectory(emulation)
blindfetch_program(emulated-kernel-suite USES kernel_suite blindfetch_emulated_devices)
