blindfetch_library(host
  SOURCES batcher.cc budget.cc data_blocks.cc database.cc database_writer.cc engine.cc file_format.cc memory.cc
          pass.cc prepared_tiles.cc settle.cc slot_matrix.cc slot_tiles.cc store.cc tile_file.cc
          tile_stream.cc
  USES blindfetch_kernels_cpu blindfetch_proto PkgConfig::xxhash)
