target_sources(blindfetch_scheme_common PRIVATE choose.cc params.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc)
target_sources(blindfetch_scheme_servers PRIVATE evaluator.cc server.cc)
