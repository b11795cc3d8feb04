target_sources(blindfetch_scheme_common PRIVATE params.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc liars.cc shares.cc)
target_sources(blindfetch_scheme_servers PRIVATE evaluator.cc server.cc)
