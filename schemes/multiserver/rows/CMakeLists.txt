target_sources(blindfetch_scheme_common PRIVATE shape.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc)
