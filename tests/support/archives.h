// Writes compressed files and archives for tests.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <vector>

namespace blindfetch::testing {

// Returns files, each a path and its contents, packed as the end of `name` says. A path that ends
// in a slash is a folder.
inline std::string packed(const std::string& name,
                          const std::vector<std::pair<std::string, std::string>>& files) {
  archive* writer = archive_write_new();
  if (name.ends_with(".zip")) {
    archive_write_set_format_zip(writer);
  } else if (name.find(".tar") != std::string::npos) {
    archive_write_set_format_ustar(writer);
  } else {
    archive_write_set_format_raw(writer);
  }
  if (name.ends_with(".gz")) archive_write_add_filter_gzip(writer);
  if (name.ends_with(".xz")) archive_write_add_filter_xz(writer);
  if (name.ends_with(".bz2")) archive_write_add_filter_bzip2(writer);
  if (name.ends_with(".zst")) archive_write_add_filter_zstd(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  std::string bytes;
  const auto write = [](archive*, void* into, const void* piece, size_t size) {
    static_cast<std::string*>(into)->append(static_cast<const char*>(piece), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, write, nullptr);
  for (const auto& [path, contents] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, path.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(contents.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

}  // namespace blindfetch::testing
