target_sources(blindfetch_scheme_common PRIVATE params.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc query.cc)
target_sources(blindfetch_scheme_servers PRIVATE evaluator.cc prepare.cc server.cc)
