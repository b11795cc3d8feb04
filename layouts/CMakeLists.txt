# A client needs only the readers.
blindfetch_library(layouts
  SOURCES layout.cc merkle.cc registry.cc slot_verifier.cc batch/bound.cc batch/code.cc
          batch/permutation.cc hiding/entries.cc hiding/reader.cc keys/domain.cc
          keys/doubtful_keys.cc keys/json_key.cc keys/key_format.cc keys/key_rules.cc keys/phone.cc
          keys/ranges.cc keys/words.cc signing/head.cc signing/partition_tree.cc
  USES blindfetch_crypto blindfetch_phonenumber nlohmann_json::nlohmann_json PkgConfig::icu
       PkgConfig::idn2 PkgConfig::zstd)
blindfetch_library(layout_builders
  SOURCES entry_sorter.cc hiding/builder.cc hiding/owner_secret.cc
  USES blindfetch_layouts)

blindfetch_registered(${CMAKE_CURRENT_SOURCE_DIR}/registry.inc layouts)
foreach(layout ${layouts})
  add_subdirectory(${layout})
endforeach()
