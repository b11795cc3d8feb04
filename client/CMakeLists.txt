# The core does no I/O, which the `layering` test checks.
blindfetch_library(client_core
  SOURCES core/answers.cc core/backoff.cc core/batch_fetch.cc core/cached_downloads.cc core/call.cc
          core/description.cc core/key_evaluation.cc core/link.cc core/lookup.cc core/options.cc
          core/part_lookup.cc core/parties.cc core/password.cc core/plan.cc core/proofs.cc
          core/publisher.cc core/round.cc core/serials.cc core/service_calls.cc core/survey.cc
          core/tree_head.cc core/version_quorum.cc core/version_vote.cc
  USES blindfetch_layouts blindfetch_planner)
blindfetch_library(client
  SOURCES cache/folder_cache.cc cache/serial_folder.cc grpc/driver.cc grpc/endpoint.cc
          grpc/grpc_call.cc grpc/proxy.cc
  USES blindfetch_client_core blindfetch_credentials blindfetch_grpc blindfetch_key_files)

# Shared, so that a program that uses it needs none of its libraries' headers or names.
add_library(blindfetch_library SHARED library.cc)
add_library(blindfetch::client ALIAS blindfetch_library)
target_link_libraries(blindfetch_library PRIVATE blindfetch_client blindfetch_options)
target_link_options(blindfetch_library
  PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library.map)
target_include_directories(blindfetch_library
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(blindfetch_library INTERFACE cxx_std_17)
# The header's structs may grow in a minor release, so a program is compiled again for one.
set_target_properties(blindfetch_library PROPERTIES
  OUTPUT_NAME blindfetch EXPORT_NAME client
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
