target_sources(blindfetch_scheme_common PRIVATE noise.cc params.cc)
target_sources(blindfetch_scheme_clients PRIVATE client.cc query.cc)
target_sources(blindfetch_scheme_servers
  PRIVATE choose.cc evaluator.cc gather.cc matrix.cc prepare.cc selector.cc server.cc)
