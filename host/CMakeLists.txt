blindfetch_library(host
  SOURCES memory/budget.cc memory/buffer_pool.cc memory/memory_manager.cc memory/message_pool.cc
          memory/resident_tiles.cc memory/slot_tiles.cc memory/system_memory.cc memory/tile_file.cc
          memory/tile_stream.cc scheduler/batcher.cc scheduler/device_scheduler.cc
          scheduler/fair_queue.cc scheduler/pipeline.cc scheduler/prepared_tiles.cc
          scheduler/queue_limit.cc scheduler/scan.cc storage/base_file.cc storage/buckets.cc
          storage/data_blocks.cc storage/database.cc storage/database_writer.cc
          storage/file_format.cc storage/head_file.cc storage/slot_matrix.cc
          storage/slot_signatures.cc storage/snapshot.cc
  USES blindfetch_crypto blindfetch_kernels_cpu blindfetch_layout_builders blindfetch_proto
       PkgConfig::xxhash)

blindfetch_library(shards
  SOURCES shards/follower.cc shards/leader.cc shards/ranks.cc
  USES blindfetch_host blindfetch_shard_messages)
if(MPI_CXX_FOUND)
  blindfetch_library(ranks SOURCES shards/mpi_ranks.cc USES blindfetch_shards MPI::MPI_CXX)
else()
  blindfetch_library(ranks SOURCES shards/no_mpi.cc USES blindfetch_shards)
endif()
