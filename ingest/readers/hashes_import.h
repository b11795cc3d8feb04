// Reads lists of hashes and counts, as Pwned Passwords publishes them: one file, or a folder of
// files that are named after their hashes' first five digits.
#pragma once

#include <ostream>

#include "base/input/input_stream.h"
#include "layouts/hashes/builder.h"

namespace blindfetch {

// A folder with a file for each range, which is the hashes that share their first five digits. The
// files may lie at any depth, and their folders' names may supply the first digits: 5BAA6.txt,
// 5b/aa/5baa6.gz and 5b/aa6 are the same range.
struct RangeFolder {
  std::filesystem::path path;
  std::optional<std::string> encoding;  // of its files; inferred by default
};

// Returns whether the input's first line is a hash and a count. It consumes nothing.
bool looks_like_hashes(InputStream& input);
// Returns whether the folder is one of ranges: it has some and otherwise only the usual clutter, or
// they are at least three and a tenth of its files. If it is not, and yet has some, `notices` is
// told so.
bool looks_like_hashes(const RangeFolder& folder, std::ostream& notices);

// Takes a hash, its count, and the number of its line.
using HashSink = std::function<void(ByteView hash, uint64_t count, uint64_t line)>;

// Gives `sink` every line of a list. Throws kInput for a malformed one.
void read_hashes(InputStream& input, const HashSink& sink);

// Each reads a whole list, gives `sink` its slots, and returns what Builder::finish does.
// They throw kInput for a malformed line and, unless `force`, for a list that lacks a part. A
// range in two files is an error too, unless the options keep the first or the last of a hash.
Built build_hashes(InputStream& input, const table::BuildOptions& options, bool force,
                   const SlotSink& sink);
Built build_hashes(const RangeFolder& folder, table::BuildOptions options, bool force,
                   const SlotSink& sink, std::ostream& notices);

}  // namespace blindfetch
