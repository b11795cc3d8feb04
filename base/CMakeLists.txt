blindfetch_library(base
  SOURCES address.cc allocation.cc byte_store.cc cgroup.cc direct_reader.cc error.cc file.cc file_kind.cc
          progress.cc sizes.cc spool.cc spool_reader.cc task_queue.cc terminal_progress.cc text.cc
          thread_pool.cc times.cc user_folders.cc
  USES Threads::Threads)
if(BLINDFETCH_KERNELS_ONLY)
  target_sources(blindfetch_base PRIVATE no_utf8.cc)
  return()
endif()

target_sources(blindfetch_base
  PRIVATE input/gunzip.cc input/input_stream.cc input/line_reader.cc input/transcoder.cc utf8.cc)
target_link_libraries(blindfetch_base PUBLIC Iconv::Iconv PkgConfig::utf8proc ZLIB::ZLIB)
