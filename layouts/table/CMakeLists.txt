target_sources(blindfetch_layouts PRIVATE kind.cc reader.cc)
target_sources(blindfetch_layout_builders PRIVATE batch_shape.cc builder.cc shape.cc)
