// From a compressed file or an archive to the one file of data that it holds.
#pragma once

#include "base/input/input_stream.h"

namespace blindfetch {

// What the reading of an input may use.
struct InputContext {
  std::filesystem::path scratch_folder;  // for a copy of what cannot be read from a pipe
  std::ostream* notices = nullptr;
};

// Undoes each of gzip, xz, bzip2, zstd, tar and zip that the input's first bytes show, and then
// takes it as text, unless it is an SQLite database. Throws kInput, with the input's name, for a
// binary format that cannot be read, or an archive that does not have exactly one file of data. A
// tar's later files are found by the `read` that reaches them.
void open_as_text(InputStream& input, const std::optional<std::string>& encoding,
                  const InputContext& context);

// Undoes each packing that the input's name shows, for binary data, which may start with any bytes.
// Throws as `open_as_text` does.
void unpack_by_name(InputStream& input, const InputContext& context);

// Returns the name of the data in a file: its own without the extensions of compression, or, if it
// is a regular file that is named as an archive and can be read, that of the file in it.
std::filesystem::path inner_name_of(const std::filesystem::path& path);

}  // namespace blindfetch
