blindfetch_library(layouts
  SOURCES layout.cc merkle.cc array/reader.cc ct_log/reader.cc files/reader.cc hashes/reader.cc
          keys/doubtful_keys.cc keys/json_key.cc keys/key_format.cc keys/words.cc table/reader.cc
  USES blindfetch_proto nlohmann_json::nlohmann_json PkgConfig::icu)
blindfetch_library(layout_builders
  SOURCES entry_sorter.cc ct_log/builder.cc files/builder.cc hashes/builder.cc table/builder.cc
          table/shape.cc
  USES blindfetch_layouts)
