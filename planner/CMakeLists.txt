blindfetch_library(planner SOURCES calibration.cc candidates.cc
  USES blindfetch_scheme_clients PkgConfig::xxhash)
target_compile_definitions(blindfetch_planner PRIVATE BLINDFETCH_VERSION="${PROJECT_VERSION}")
blindfetch_library(offering SOURCES batches.cc lookup_price.cc offering.cc
  USES blindfetch_layouts blindfetch_planner blindfetch_scheme_servers)
