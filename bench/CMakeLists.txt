blindfetch_library(kernel_timings SOURCES kernel_timings.cc USES blindfetch_kernels)
if(BLINDFETCH_KERNELS_ONLY)
  blindfetch_program(kernel-timings SOURCES kernel_timings_main.cc USES blindfetch_kernel_timings)
  return()
endif()

blindfetch_library(figures SOURCES figures.cc USES blindfetch_base nlohmann_json::nlohmann_json)
blindfetch_program(blindfetch-bench
  SOURCES batch_bench.cc checked_server.cc deployment.cc filter_bench.cc generated.cc load_bench.cc
          main.cc multiply_peak.cc plain_reads.cc plan_bench.cc round.cc fault_injector.cc scheme_bench.cc
          sweep.cc tree_bench.cc report/charts.cc report/child.cc report/grid.cc report/limits.cc
          report/report.cc report/whole_get.cc served/comparison.cc served/forked_process.cc
          served/h100_times.cc served/load_process.cc served/null_server.cc
          served/recording_client.cc served/replayer.cc served/served_bench.cc
          served/simulated_device.cc
  USES blindfetch_client blindfetch_figures blindfetch_filter_client blindfetch_filter_server
       blindfetch_kernel_timings blindfetch_server CLI11::CLI11)
if(NOT BLINDFETCH_SANITIZE)
  add_subdirectory(baselines)
endif()

blindfetch_program(warm-get SOURCES warm_get.cc USES blindfetch::client)
