blindfetch_library(client
  SOURCES description.cc grpc_connection.cc lookup.cc
  USES blindfetch_layouts blindfetch_scheme_clients blindfetch_service)
blindfetch_program(blindfetch
  SOURCES commands.cc main.cc print_answer.cc
  USES blindfetch_client blindfetch_summary CLI11::CLI11)
