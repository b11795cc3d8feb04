target_sources(blindfetch_layouts PRIVATE checkpoint.cc kind.cc log_key.cc reader.cc)
target_sources(blindfetch_layout_builders PRIVATE builder.cc)
