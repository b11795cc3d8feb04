// From a user's input to a database file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/file.h"
#include "proto/manifest.h"
#include "schemes/layouts/table_builder.h"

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
};

// `output` is empty. Sorting spills to nameless files in `scratch_folder`.
v1::Manifest build_database(File input, const BuildOptions& options, File& output,
                            const std::filesystem::path& scratch_folder);

// A file's name without its folder, its extension and any .gz.
std::string database_name(const std::filesystem::path& path);

}  // namespace blindfetch
