blindfetch_library(server
  SOURCES admission_controller.cc cache_folder.cc catalog_stream.cc client_driven.cc
          database_loader.cc database_registry.cc evaluate_call.cc evaluation.cc event_loop.cc
          fetch_stream.cc grpc_server.cc head_watch.cc health_service.cc key_quota.cc
          line_writer.cc listener.cc listener_config.cc log.cc metrics.cc
          pir_service.cc raw_messages.cc serve_options.cc served_database.cc served_file.cc
          source.cc status.cc stream_call.cc tls_files.cc version_history.cc
  USES blindfetch_ingest blindfetch_offering blindfetch_shards blindfetch_health_stubs)
target_link_libraries(blindfetch_server
  PRIVATE gRPC::grpc++_reflection OpenSSL::SSL PkgConfig::prometheus spdlog::spdlog)
set_source_files_properties(metrics.cc PROPERTIES
  COMPILE_DEFINITIONS BLINDFETCH_VERSION="${PROJECT_VERSION}")
