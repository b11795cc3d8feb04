target_sources(blindfetch_layouts PRIVATE kind.cc reader.cc)
target_sources(blindfetch_layout_builders PRIVATE builder.cc collector.cc)
