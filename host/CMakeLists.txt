blindfetch_library(host
  SOURCES batcher.cc database.cc database_writer.cc file_format.cc memory.cc slot_matrix.cc
  USES blindfetch_kernels_cpu blindfetch_proto PkgConfig::xxhash)
