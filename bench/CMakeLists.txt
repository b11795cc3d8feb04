blindfetch_library(kernel_timings SOURCES kernel_timings.cc USES blindfetch_kernels)
if(BLINDFETCH_KERNELS_ONLY)
  blindfetch_program(kernel-timings SOURCES kernel_timings_main.cc USES blindfetch_kernel_timings)
  return()
endif()

blindfetch_program(blindfetch-bench
  SOURCES checked_server.cc deployment.cc filter_bench.cc generated.cc load_bench.cc main.cc
          plain_reads.cc plan_bench.cc round.cc saboteur.cc scheme_bench.cc sweep.cc tree_bench.cc
  USES blindfetch_client blindfetch_filter_client blindfetch_import blindfetch_kernel_timings
       blindfetch_server blindfetch_summary CLI11::CLI11)
