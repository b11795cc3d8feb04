// The `files` layout: a name to its file.
//
// A slot is as wide as the largest file, and smaller files share slots. A public catalog says where
// each lies, so every file costs the same to fetch.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::files {

inline constexpr std::string_view kName = "files";
inline constexpr uint32_t kRevision = 1;
inline constexpr std::string_view kKeyFormat = "path";

// Where one file lies. A catalog holds the three numbers in 8 bytes each, the name's length in 4,
// and the name.
struct Entry {
  std::string_view name;  // UTF-8, with / between folders
  uint64_t slot;
  uint64_t offset;
  uint64_t size;
};

// Encodes an entry at the end of a catalog.
void append_entry(Bytes& catalog, const Entry& entry);

// Returns the entries, which refer into `catalog`, in order of their names' bytes. Throws
// kVerification unless it is the manifest's catalog and every file lies within a slot.
std::vector<Entry> read_catalog(const v1::Manifest& manifest, ByteView catalog);

// Returns the reader of a folder's files. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::files
