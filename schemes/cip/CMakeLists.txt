target_sources(blindfetch_scheme_clients PRIVATE client.cc)
target_sources(blindfetch_scheme_servers PRIVATE pool.cc server.cc)
