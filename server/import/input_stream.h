// The bytes of a user's input: a file or standard input, unzipped where it is gzipped.
#pragma once

#include <memory>
#include <optional>

#include "base/error.h"
#include "base/file.h"
#include "base/progress.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace blindfetch {

class InputStream {
 public:
  // With `may_be_gzip`, gzip is recognized by its first bytes.
  InputStream(File file, bool may_be_gzip);

  const std::string& name() const { return file_.name(); }
  // Before any `read`: the first few KiB of text, less any byte order mark and all white space.
  std::string squeezed_start();

  // Returns less than asked only at the end.
  size_t read(ByteSpan into);

 private:
  size_t read_fresh(ByteSpan into);
  size_t unzip(ByteSpan into);

  File file_;
  std::shared_ptr<gzFile_s> gzip_;
  std::optional<Progress> progress_;
  uint64_t consumed_ = 0;
  Bytes peeked_;
};

// Errors about the input's contents start with its name.
template <class Read>
auto naming_input(const std::string& name, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail(ErrorKind::kInput, name, ": ", error.what());
  }
}

}  // namespace blindfetch
