// Reads lists of hashes and counts, as Pwned Passwords publishes them: one file, or a folder of
// files that are named after their hashes' first five digits.
#pragma once

#include <ostream>

#include "base/input/input_stream.h"
#include "layouts/hashes/builder.h"

namespace blindfetch {

// A folder with a file for each range, which is the hashes that share their first five digits.
struct RangeFolder {
  std::filesystem::path path;
  std::optional<std::string> encoding;  // of its files; inferred by default
};

// Returns whether the input's first line is a hash and a count. It consumes nothing.
bool looks_like_hashes(InputStream& input);
// Returns whether the folder has files of ranges, and no others but hidden ones, databases and the
// downloader's index.
bool looks_like_hashes(const RangeFolder& folder);

// Each reads a whole list, gives `sink` its slots, and returns the layout's part of the manifest.
// They throw kInput for a malformed line and, unless `force`, for a list that lacks a part.
v1::Manifest build_hashes(InputStream& input, const table::BuildOptions& options, bool force,
                          const SlotSink& sink);
v1::Manifest build_hashes(const RangeFolder& folder, const table::BuildOptions& options, bool force,
                          const SlotSink& sink, std::ostream& notices);

}  // namespace blindfetch
