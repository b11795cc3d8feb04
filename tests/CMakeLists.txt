set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

blindfetch_library(native_devices SOURCES support/native_devices.cc USES blindfetch_kernels)
add_library(kernel_suite OBJECT kernels/kernel_suite.cc)
target_link_libraries(kernel_suite PRIVATE blindfetch_options)
blindfetch_program(kernel-suite USES kernel_suite blindfetch_native_devices)
if(NOT BLINDFETCH_SANITIZE STREQUAL "thread")
  add_test(NAME kernels COMMAND kernel-suite)
endif()
if(BLINDFETCH_KERNELS_ONLY)
  return()
endif()

find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)
add_compile_options(-O0) # tests spend their time in the product, and compile faster so

blindfetch_library(test_support
  SOURCES schemes/samples.cc support/certificates.cc support/connection.cc support/remote_server.cc support/databases.cc support/files.cc
          support/forgery.cc support/http.cc support/local_parties.cc support/local_ranks.cc support/local_server.cc
          support/logs.cc support/programs.cc support/publishers.cc support/batches.cc
  USES blindfetch_client blindfetch_filter_server blindfetch_server blindfetch_shards GTest::gmock)
# These make and compare the data of most tests.
target_compile_options(blindfetch_test_support PRIVATE -O1)
target_compile_definitions(blindfetch_test_support
  PRIVATE BLINDFETCH_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data")

function(blindfetch_suite name)
  blindfetch_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE blindfetch_test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# Those of threaded code, which also run under ThreadSanitizer.
blindfetch_suite(threaded-tests
  SOURCES base/task_queue_test.cc base/thread_pool_test.cc client/cache_test.cc client/core_test.cc
          client/parties_test.cc client/wary_test.cc host/batcher_test.cc
          host/message_pool_test.cc host/placement_test.cc host/queue_limit_test.cc
          host/shards_test.cc schemes/dj/tree/tree_test.cc
          schemes/multiserver/cip/pool_test.cc server/admission_controller_test.cc
          server/crowd_test.cc server/grpc_test.cc server/health_test.cc server/http_test.cc
          server/limits_test.cc server/stream_end_test.cc support/grpc_ordering.cc
  USES blindfetch_kernels GTest::gtest_main)
if(BLINDFETCH_SANITIZE STREQUAL "thread")
  return()
endif()

blindfetch_suite(unit-tests
  SOURCES base/file_test.cc base/text_test.cc cli/access_test.cc
          cli/batch_test.cc cli/bench_test.cc cli/cache_test.cc cli/client_test.cc cli/config_test.cc
          cli/files_test.cc cli/memory_test.cc cli/monitoring_test.cc cli/parties_test.cc
          cli/http_test.cc cli/proof_test.cc
          cli/replace_test.cc cli/search_test.cc cli/server_test.cc client/library_test.cc
          client/lookup_test.cc crypto/damgard_jurik_test.cc crypto/field_test.cc
          crypto/random_test.cc filter/filter_test.cc host/database_test.cc host/memory_test.cc
          host/slot_matrix_test.cc ingest/folder_import_test.cc ingest/import_test.cc
          ingest/log_import_test.cc ingest/update_test.cc kernels/device_test.cc
          ingest/batch_build_test.cc layouts/batch_code_test.cc
          layouts/array_test.cc layouts/ct_log_test.cc layouts/files_test.cc layouts/hashes_test.cc
          layouts/table_test.cc planner/planner_test.cc schemes/batch/batch_test.cc
          schemes/lwe/levels_test.cc schemes/lwe/lwe_test.cc schemes/lwe/noise_test.cc
          schemes/multiserver/chunks/chunks_test.cc schemes/multiserver/dpf/dpf_test.cc
          schemes/multiserver/goldberg/goldberg_test.cc
          schemes/multiserver/hybrid/hybrid_test.cc schemes/properties_test.cc
          schemes/rlwe/fold/fold_test.cc schemes/rlwe/fold/unfold_test.cc
          schemes/rlwe/hypercube/hypercube_test.cc schemes/rlwe/hypercube/noise_test.cc
          rpc/frame_codec_test.cc server/search_test.cc
  USES blindfetch_client_exports blindfetch_filter_client blindfetch_kernels GTest::gtest_main rapidcheck)
add_dependencies(unit-tests blindfetch blindfetch-bench blindfetch-server)

# Those of the kinds of data that users bring.
blindfetch_suite(data-tests
  SOURCES cli/real_data_test.cc ingest/hashes_import_test.cc
          ingest/inputs_test.cc ingest/packed_inputs_test.cc
          ingest/tiles_import_test.cc layouts/keys_test.cc layouts/sorted_test.cc
          layouts/uneven_test.cc
  USES blindfetch_client_exports blindfetch_kernels GTest::gtest_main PkgConfig::archive PkgConfig::sqlite)
add_dependencies(data-tests blindfetch blindfetch-server)

# Those of deltas, and of the versions that servers keep.
blindfetch_suite(update-tests
  SOURCES updates/delta_test.cc updates/property_test.cc updates/versions_test.cc
  USES blindfetch_kernels GTest::gtest_main)

# Those of signed databases and hidden records.
blindfetch_suite(protection-tests
  SOURCES crypto/keys_test.cc crypto/voprf_test.cc protection/hiding_test.cc
          protection/programs_test.cc protection/serials_test.cc protection/signing_test.cc
  USES blindfetch_client_exports blindfetch_kernels GTest::gtest_main)
add_dependencies(protection-tests blindfetch blindfetch-server)

# Those of the installed interfaces for many look-ups.
blindfetch_suite(interface-tests
  SOURCES client/c_interface_test.cc client/kept_client_test.cc client/server_memory_test.cc
  USES blindfetch_client_exports blindfetch_core_exports blindfetch_kernels GTest::gtest_main)
add_dependencies(interface-tests blindfetch-server)

add_subdirectory(fuzz)

add_library(conformance OBJECT schemes/conformance_test.cc)
target_compile_options(conformance PRIVATE -O1)
target_link_libraries(conformance PRIVATE blindfetch_options blindfetch_test_support)
blindfetch_suite(scheme-suite USES conformance blindfetch_native_devices)
if(BLINDFETCH_SANITIZE)
  return()
endif()

add_library(nfs_flock MODULE defaults/nfs_flock.cc)
target_link_libraries(nfs_flock PRIVATE blindfetch_options)
blindfetch_suite(default-tests
  SOURCES defaults/filtering_test.cc defaults/long_get_test.cc defaults/lying_server_test.cc
          defaults/publishing_test.cc defaults/reading_test.cc defaults/replacing_test.cc
          defaults/staying_up_test.cc defaults/trust_test.cc
  USES blindfetch_kernels GTest::gtest_main)
target_compile_definitions(default-tests PRIVATE NFS_FLOCK="$<TARGET_FILE:nfs_flock>")
add_dependencies(default-tests blindfetch blindfetch-server nfs_flock)

add_library(faults MODULE updates/faults.cc)
target_link_libraries(faults PRIVATE blindfetch_options)
target_sources(update-tests PRIVATE updates/files_test.cc updates/soak_test.cc)
target_compile_definitions(update-tests PRIVATE FAULTS="$<TARGET_FILE:faults>")
add_dependencies(update-tests blindfetch blindfetch-server faults)

add_subdirectory(emulation)
blindfetch_program(emulated-kernel-suite USES kernel_suite blindfetch_emulated_devices)
set(emulated avx512)
if(BLINDFETCH_HAS_CUDA)
  list(APPEND emulated cuda_forward cuda_reversed cuda_shuffled blackwell_path)
endif()
foreach(device ${emulated})
  add_test(NAME kernels_on_emulated_${device} COMMAND emulated-kernel-suite emulated_${device})
endforeach()

set(isa_objects $<$<TARGET_EXISTS:blindfetch_kernels_x86>:$<TARGET_OBJECTS:blindfetch_kernels_x86>>)
blindfetch_program(core-alone SOURCES client/core_alone.cc USES blindfetch_client_core)
add_test(NAME layering COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layering.sh $<TARGET_FILE:blindfetch>
          $<TARGET_FILE:core-alone> ${isa_objects})

add_test(NAME layering_finds_planted_faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layering_test.sh)

blindfetch_suite(emulated-scheme-suite SOURCES kernels/scattered_sums_test.cc
  kernels/sliced_product_test.cc kernels/strassen_tuner_test.cc
  USES conformance blindfetch_emulated_devices)
if(BLINDFETCH_HAS_CUDA)
  target_sources(emulated-scheme-suite PRIVATE host/gpus_test.cc schemes/failover_test.cc
    kernels/product_tuner_test.cc kernels/transfers_test.cc
    ../kernels/open_device.cc) # so that it binds to the emulated runtime
endif()

# With other people's programs.
blindfetch_suite(deployment-tests SOURCES deployment/launchers_test.cc deployment/nginx_test.cc deployment/stock_client_test.cc
  USES GTest::gtest_main)
add_dependencies(deployment-tests blindfetch blindfetch-server)
if(MPI_CXX_FOUND)
  target_sources(deployment-tests PRIVATE deployment/mpi_test.cc deployment/pmix_test.cc)
endif()
add_test(NAME other_systems_are_recognized COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deployment/systems.sh)
add_test(NAME the_systemd_unit_renews_secrets
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deployment/unit.sh ${PROJECT_BINARY_DIR})
add_test(NAME the_benchmark_of_updates_runs
  COMMAND ${PROJECT_SOURCE_DIR}/bench/updates.py --rows 20000 --changes 100 --updates 3
          --programs ${PROJECT_BINARY_DIR}/bin)
add_test(NAME the_benchmark_of_protection_runs
  COMMAND ${PROJECT_SOURCE_DIR}/bench/protection.py table --records 2000 --forms signed hidden
          --schemes lwe chor --lookups 2 --programs ${PROJECT_BINARY_DIR}/bin)
foreach(way install debian git)
  add_test(NAME a_program_uses_the_library_from_${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deployment/packages.sh ${way} ${PROJECT_BINARY_DIR})
endforeach()
if(BLINDFETCH_PYTHON)
  add_test(NAME the_wheel_works_in_a_fresh_environment
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/wheel.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(the_wheel_works_in_a_fresh_environment PROPERTIES TIMEOUT 1800 COST 400)
endif()
# Those of the web module, in Node and in Chromium.
blindfetch_program(core-answers SOURCES web/core_answers.cc
  USES blindfetch_client_core nlohmann_json::nlohmann_json PkgConfig::utf8proc)
blindfetch_program(levels-server SOURCES web/levels_server.cc USES blindfetch_test_support blindfetch_kernels)
add_test(NAME the_web_package_builds
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/web/install.sh ${PROJECT_BINARY_DIR})
set_tests_properties(the_web_package_builds PROPERTIES FIXTURES_SETUP web_package)
foreach(part browser cryptography lookups lying_server signing vectors)
  add_test(NAME web_${part} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/web/${part}_test.mjs)
  set_tests_properties(web_${part} PROPERTIES FIXTURES_REQUIRED web_package
    ENVIRONMENT BLINDFETCH_BUILD=${PROJECT_BINARY_DIR} SKIP_REGULAR_EXPRESSION "SKIP no Chromium")
endforeach()
find_program(BLINDFETCH_CHROMEDRIVER chromedriver)
if(BLINDFETCH_CHROMEDRIVER)
  add_test(NAME the_benchmark_of_the_web_module_runs COMMAND ${PROJECT_SOURCE_DIR}/bench/web/main.mjs 1 2)
  set_tests_properties(the_benchmark_of_the_web_module_runs PROPERTIES FIXTURES_REQUIRED web_package
    ENVIRONMENT BLINDFETCH_BUILD=${PROJECT_BINARY_DIR})
endif()
# So that the linter has their compile commands.
enable_language(C)
blindfetch_program(example-lookup-c SOURCES ../docs/examples/lookup.c USES blindfetch::client)
set_target_properties(example-lookup-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(example-lookup-c PRIVATE -Wall -Wextra -pedantic-errors)
blindfetch_program(example-lookup SOURCES ../docs/examples/lookup.cc USES blindfetch::client)
