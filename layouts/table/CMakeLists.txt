target_sources(blindfetch_layouts
  PRIVATE cells.cc description.cc frames.cc kind.cc partitions.cc reader.cc search.cc
          slot_reader.cc stored_records.cc)
target_sources(blindfetch_layout_builders
  PRIVATE batch_shape.cc builder.cc collector.cc grouper.cc shape.cc slot_writer.cc uneven.cc)
