target_sources(blindfetch_scheme_common PRIVATE goal.cc measure.cc)
target_link_libraries(blindfetch_scheme_common PUBLIC PkgConfig::xxhash)
target_compile_definitions(blindfetch_scheme_common PRIVATE BLINDFETCH_VERSION="${PROJECT_VERSION}")
target_sources(blindfetch_scheme_clients PRIVATE choice.cc)
blindfetch_library(offering
  SOURCES offering.cc
  USES blindfetch_scheme_clients blindfetch_scheme_servers)
