target_sources(blindfetch_scheme_clients PRIVATE client.cc)
target_sources(blindfetch_scheme_servers PRIVATE share_pool.cc server.cc)
