blindfetch_library(import
  SOURCES import/build.cc import/delimited.cc import/folder_import.cc import/input_stream.cc
          import/line_reader.cc import/log_import.cc import/table_import.cc import/update.cc
  USES blindfetch_host blindfetch_layouts ZLIB::ZLIB)
blindfetch_library(server
  SOURCES catalog_stream.cc fetch_stream.cc grpc_server.cc library.cc status.cc
  USES blindfetch_layouts blindfetch_scheme_servers blindfetch_service spdlog::spdlog)
blindfetch_program(blindfetch-server
  SOURCES commands.cc main.cc publisher.cc serve.cc source.cc
  USES blindfetch_import blindfetch_kernels blindfetch_server blindfetch_summary CLI11::CLI11)
