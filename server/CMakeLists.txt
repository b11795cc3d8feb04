blindfetch_library(import
  SOURCES import/build.cc import/delimited.cc import/folder_import.cc import/gunzip.cc
          import/hashes_import.cc import/header.cc import/input_stream.cc import/line_reader.cc
          import/log_import.cc import/pcap_reader.cc import/stream_filter.cc import/table_import.cc
          import/table_writer.cc import/transcoder.cc import/update.cc
  USES blindfetch_filter_server blindfetch_host blindfetch_layouts ZLIB::ZLIB)
blindfetch_library(server
  SOURCES catalog_stream.cc client_driven.cc fetch_stream.cc gate.cc grpc_server.cc library.cc
          listener.cc log.cc metrics.cc pir_service.cc status.cc
  USES blindfetch_layouts blindfetch_offering blindfetch_service)
target_link_libraries(blindfetch_server
  PRIVATE gRPC::grpc++_reflection PkgConfig::prometheus spdlog::spdlog)
set_source_files_properties(metrics.cc PROPERTIES
  COMPILE_DEFINITIONS BLINDFETCH_VERSION="${PROJECT_VERSION}")
blindfetch_program(blindfetch-server
  SOURCES commands.cc entrance.cc filter_command.cc main.cc plan.cc publisher.cc rank.cc serve.cc
          serve_options.cc service_flags.cc signals.cc source.cc
  USES blindfetch_import blindfetch_kernels blindfetch_ranks blindfetch_server blindfetch_summary
       CLI11::CLI11)
