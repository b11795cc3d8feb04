// From a user's input to a database file.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>

#include "base/file.h"
#include "proto/manifest.h"
#include "schemes/layouts/table_builder.h"
#include "server/import/input_stream.h"

namespace blindfetch {

// What is not set is inferred from the input, or takes the layout's default.
struct BuildOptions {
  std::optional<std::string> layout;
  std::optional<uint64_t> slot_size;

  std::optional<uint64_t> record_size;

  std::optional<std::string> format;
  std::optional<std::string> key;
  std::optional<std::string> key_format;
  std::optional<table::OnDuplicate> on_duplicate;
  std::optional<uint64_t> max_value;

  bool any_for_tables() const { return format || key || key_format || on_duplicate || max_value; }
  bool any() const { return layout || slot_size || record_size || any_for_tables(); }
  table::BuildOptions for_table(const std::filesystem::path& scratch_folder) const;
};

// Gives `builder` a text file's records, and returns their schema.
v1::TableLayout read_table(InputStream& input, const BuildOptions& options,
                           table::Builder& builder);

struct Input {
  // "-" is standard input.
  static Input open(const std::filesystem::path& path);

  // A folder's name, or a file's without its extension and any .gz.
  std::string database_name() const;

  std::filesystem::path path;
  std::optional<File> file;  // none for a folder
};

struct Destination {
  File& file;                            // empty
  std::filesystem::path scratch_folder;  // sorting spills to nameless files there
  std::filesystem::path replaces;        // the path that the file will take, if any
};

// What the build skips or assumes is named on `notices`, a line each.
v1::Manifest build_database(Input input, const BuildOptions& options, const Destination& output,
                            std::ostream& notices);

}  // namespace blindfetch
