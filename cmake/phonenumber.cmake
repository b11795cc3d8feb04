# libphonenumber, as `blindfetch_phonenumber`. conda-forge lacks it, and only --country needs it.
# A program with the property STATIC_GRPC links its archive, since its shared library would load a
# second Protobuf.
add_library(blindfetch_phonenumber INTERFACE)
get_target_property(protobuf_library protobuf::libprotobuf LOCATION)
cmake_path(GET protobuf_library PARENT_PATH folder)
if(NOT EXISTS ${folder}/libphonenumber.a)
  message(STATUS "blindfetch: no libphonenumber, so this build has no --country")
  return()
endif()

pkg_check_modules(icu_regex REQUIRED IMPORTED_TARGET icu-i18n)
pkg_check_modules(abseil REQUIRED IMPORTED_TARGET absl_node_hash_map absl_strings absl_synchronization)
target_compile_definitions(blindfetch_phonenumber INTERFACE BLINDFETCH_HAS_PHONENUMBER)
set(is_static $<AND:$<BOOL:${BLINDFETCH_HAS_STATIC_GRPC}>,$<BOOL:$<TARGET_PROPERTY:STATIC_GRPC>>>)
target_link_libraries(blindfetch_phonenumber INTERFACE
  $<IF:${is_static},${folder}/libphonenumber.a,${folder}/libphonenumber.so> blindfetch_protobuf
  PkgConfig::icu_regex $<$<NOT:${is_static}>:PkgConfig::abseil>)
