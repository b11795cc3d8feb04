target_sources(blindfetch_scheme_common PRIVATE choose.cc columns.cc estimate.cc params.cc tree.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc)
target_sources(blindfetch_scheme_servers PRIVATE evaluator.cc import.cc level.cc server.cc unfold.cc)
