target_sources(blindfetch_scheme_common PRIVATE params.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc keys.cc)
target_sources(blindfetch_scheme_servers PRIVATE evaluator.cc server.cc)
