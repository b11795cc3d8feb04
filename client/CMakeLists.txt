# The core does no I/O, which the `layering` test checks.
blindfetch_library(client_core
  SOURCES core/answers.cc core/backoff.cc core/batch_fetch.cc core/cached_downloads.cc core/call.cc
          core/description.cc core/key_evaluation.cc core/link.cc core/lookup.cc core/options.cc
          core/part_lookup.cc core/parties.cc core/password.cc core/plan.cc core/proofs.cc
          core/publisher.cc core/round.cc core/serials.cc core/service_calls.cc core/status.cc
          core/stepper.cc core/survey.cc core/tree_head.cc core/version_quorum.cc
          core/version_source.cc core/version_vote.cc
  USES blindfetch_layouts blindfetch_planner)
blindfetch_library(client
  SOURCES cache/folder_cache.cc cache/serial_folder.cc grpc/driver.cc grpc/endpoint.cc
          grpc/grpc_call.cc grpc/proxy.cc
  USES blindfetch_client_core blindfetch_credentials blindfetch_grpc blindfetch_key_files)

# What the interfaces for C, C++ and Python share: without I/O, and with it.
blindfetch_library(client_api SOURCES api/operation.cc api/settings.cc USES blindfetch_client_core)
blindfetch_library(client_session SOURCES api/session.cc USES blindfetch_client blindfetch_client_api)

# The functions of the installed headers, which nothing within the project calls.
add_library(blindfetch_core_exports OBJECT api/c_lookup.cc api/c_types.cc)
target_link_libraries(blindfetch_core_exports PUBLIC blindfetch_client_api PRIVATE blindfetch_options)
add_library(blindfetch_client_exports OBJECT api/c_client.cc library.cc)
target_link_libraries(blindfetch_client_exports
  PUBLIC blindfetch_client_session PRIVATE blindfetch_options)

# Shared, so that a program that uses one needs none of its libraries' headers or names.
function(blindfetch_installed_library target name file)
  add_library(${target} SHARED)
  add_library(blindfetch::${name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target}
    PRIVATE LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library.map)
  target_include_directories(${target}
    INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  # The headers' structs may grow in a minor release, so a program is compiled again for one.
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

blindfetch_installed_library(blindfetch_library client blindfetch
  blindfetch_client_exports blindfetch_core_exports)
target_compile_features(blindfetch_library INTERFACE cxx_std_17)
blindfetch_installed_library(blindfetch_core_library core blindfetch-core blindfetch_core_exports)
