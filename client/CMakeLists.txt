blindfetch_library(client
  SOURCES agreement.cc description.cc grpc_connection.cc link.cc lookup.cc parties.cc
          password.cc plan.cc proofs.cc tree_head.cc
  USES blindfetch_layouts blindfetch_scheme_clients blindfetch_service)
blindfetch_program(blindfetch
  SOURCES commands.cc filter_commands.cc lookup_commands.cc main.cc print_answer.cc user_input.cc
  USES blindfetch_client blindfetch_filter_client blindfetch_summary CLI11::CLI11)
