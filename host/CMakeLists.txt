blindfetch_library(host
  SOURCES batcher.cc budget.cc buffer_pool.cc data_blocks.cc database.cc database_writer.cc engine.cc
          file_format.cc memory.cc pass.cc prepared_tiles.cc settle.cc slot_matrix.cc slot_tiles.cc
          store.cc tile_file.cc tile_stream.cc
  USES blindfetch_kernels_cpu blindfetch_proto PkgConfig::xxhash)

blindfetch_library(shards
  SOURCES shards/follower.cc shards/leader.cc shards/ranks.cc
  USES blindfetch_host blindfetch_shard_messages)
if(MPI_CXX_FOUND)
  blindfetch_library(ranks SOURCES shards/mpi_ranks.cc USES blindfetch_shards MPI::MPI_CXX)
else()
  blindfetch_library(ranks SOURCES shards/no_mpi.cc USES blindfetch_shards)
endif()
