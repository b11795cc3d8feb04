blindfetch_library(filter_common
  SOURCES chunk.cc files.cc records.cc
  USES blindfetch_layouts blindfetch_scheme_common PkgConfig::pcap)
blindfetch_library(filter_client
  SOURCES matches.cc selector.cc
  USES blindfetch_filter_common blindfetch_scheme_clients)
blindfetch_library(filter_server
  SOURCES sieve.cc
  USES blindfetch_filter_common blindfetch_scheme_servers)
