blindfetch_library(server
  SOURCES admission_controller.cc cache_folder.cc catalog_stream.cc client_driven.cc
          database_loader.cc database_registry.cc evaluate_call.cc evaluation.cc event_loop.cc
          fetch_handler.cc fetch_stream.cc grpc_service.cc head_watch.cc health_service.cc
          key_quota.cc line_writer.cc listener.cc listener_config.cc log.cc metrics.cc
          network_server.cc pir_service.cc raw_messages.cc serve_options.cc served_database.cc
          served_file.cc source.cc status.cc stream_call.cc tls_context.cc tls_files.cc
          version_history.cc
  USES blindfetch_ingest blindfetch_offering blindfetch_shards blindfetch_health_stubs)
target_sources(blindfetch_server PRIVATE http/connect.cc http/connection.cc http/methods.cc
  http/options.cc http/router.cc http/server.cc http/service_call.cc http/session.cc)
target_link_libraries(blindfetch_server
  PRIVATE Boost::headers gRPC::grpc++_reflection nlohmann_json::nlohmann_json OpenSSL::SSL
          PkgConfig::prometheus spdlog::spdlog)
# One in Beast 1.74 fails on a valid last chunk that comes in pieces.
target_compile_definitions(blindfetch_server PRIVATE BOOST_DISABLE_ASSERTS)
set_source_files_properties(metrics.cc PROPERTIES
  COMPILE_DEFINITIONS BLINDFETCH_VERSION="${PROJECT_VERSION}")
