# A client needs only the readers.
blindfetch_library(layouts
  SOURCES layout.cc merkle.cc registry.cc batch/bound.cc batch/code.cc batch/permutation.cc
          keys/domain.cc keys/doubtful_keys.cc keys/json_key.cc keys/key_format.cc
          keys/key_rules.cc keys/phone.cc keys/ranges.cc keys/words.cc
  USES blindfetch_phonenumber blindfetch_proto nlohmann_json::nlohmann_json PkgConfig::icu
       PkgConfig::idn2 PkgConfig::zstd)
blindfetch_library(layout_builders SOURCES entry_sorter.cc USES blindfetch_layouts)

blindfetch_registered(${CMAKE_CURRENT_SOURCE_DIR}/registry.inc layouts)
foreach(layout ${layouts})
  add_subdirectory(${layout})
endforeach()
