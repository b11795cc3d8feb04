blindfetch_library(filter_common
  SOURCES chunk.cc files.cc records.cc
  USES blindfetch_crypto blindfetch_layouts PkgConfig::pcap)
blindfetch_library(filter_client
  SOURCES matches.cc selector.cc
  USES blindfetch_crypto_client blindfetch_filter_common)
blindfetch_library(filter_server
  SOURCES evaluator.cc pcap_reader.cc stream_filter.cc
  USES blindfetch_crypto_server blindfetch_filter_common blindfetch_ingest)
