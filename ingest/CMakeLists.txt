blindfetch_library(ingest
  SOURCES build.cc safeguards.cc table_writer.cc update.cc readers/delimited.cc readers/first_row.cc
          readers/folder_import.cc readers/hash_gaps.cc readers/hashes_import.cc readers/header.cc
          readers/log_import.cc readers/secrets.cc readers/table_import.cc
  USES blindfetch_credentials blindfetch_host blindfetch_layout_builders)
