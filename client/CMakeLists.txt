blindfetch_library(client
  SOURCES agreement.cc description.cc grpc_connection.cc lookup.cc parties.cc plan.cc proofs.cc
          tree_head.cc
  USES blindfetch_layouts blindfetch_scheme_clients blindfetch_service)
blindfetch_program(blindfetch
  SOURCES commands.cc lookup_commands.cc main.cc print_answer.cc
  USES blindfetch_client blindfetch_summary CLI11::CLI11)
