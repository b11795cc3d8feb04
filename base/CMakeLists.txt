blindfetch_library(base
  SOURCES address.cc aligned_buffer.cc direct_reader.cc error.cc file.cc progress.cc sizes.cc
          spool.cc text.cc thread_pool.cc
  USES Threads::Threads)
