blindfetch_library(ingest
  SOURCES build.cc hidden_records.cc records.cc safeguards.cc sealed_source.cc secret_file.cc
          table_writer.cc update.cc importers/importer.cc
          importers/record_settings.cc readers/archive_reader.cc readers/blocklist_import.cc
          readers/column_order.cc readers/columns.cc readers/comments.cc readers/copy_import.cc
          readers/delimited.cc
          readers/first_row.cc readers/folder_import.cc readers/foreign_formats.cc
          readers/hash_gaps.cc readers/hashes_import.cc readers/header.cc readers/input_format.cc
          readers/json_import.cc readers/json_records.cc readers/json_splitter.cc
          readers/log_import.cc readers/rejects.cc readers/secrets.cc readers/sqlite_database.cc
          readers/sqlite_import.cc readers/table_import.cc readers/tiles_import.cc readers/unpack.cc
          updates/full_pages.cc updates/hashes_updater.cc updates/stored_hashes.cc
          updates/stored_table.cc updates/table_updater.cc updates/updater.cc
  USES blindfetch_credentials blindfetch_host blindfetch_layout_builders PkgConfig::archive
       PkgConfig::sqlite)

blindfetch_registered(${PROJECT_SOURCE_DIR}/layouts/registry.inc importers)
list(TRANSFORM importers REPLACE ".+" "importers/\\0.cc")
target_sources(blindfetch_ingest PRIVATE ${importers})
