target_sources(blindfetch_scheme_common PRIVATE sizes.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc)
target_sources(blindfetch_scheme_servers PRIVATE blocks.cc server.cc)
