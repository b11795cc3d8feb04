// Reads lists of hashes and counts, as Pwned Passwords publishes them: one file, or a folder of
// files that are named after their hashes' first five digits.
#pragma once

#include <ostream>

#include "base/input/input_stream.h"
#include "layouts/hashes/builder.h"

namespace blindfetch {

struct RangeFolder {
  std::filesystem::path path;
  std::optional<std::string> encoding;  // of its files; inferred by default
};

// Whether its first line is a hash and a count.
bool looks_like_hashes(InputStream& input);
// Whether it has such files, and no others but hidden ones, databases and the downloader's index.
bool looks_like_hashes(const RangeFolder& folder);

// Unless `force`, both refuse a list that lacks a part.
v1::Manifest build_hashes(InputStream& input, const table::BuildOptions& options, bool force,
                          const SlotSink& sink);
v1::Manifest build_hashes(const RangeFolder& folder, const table::BuildOptions& options, bool force,
                          const SlotSink& sink, std::ostream& notices);

}  // namespace blindfetch
