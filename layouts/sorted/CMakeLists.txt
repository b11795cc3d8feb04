target_sources(blindfetch_layouts PRIVATE catalog.cc kind.cc reader.cc)
target_sources(blindfetch_layout_builders PRIVATE builder.cc pager.cc)
