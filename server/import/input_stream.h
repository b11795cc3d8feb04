// The bytes of a user's input: a file or standard input, unzipped where it is gzipped, and as
// UTF-8 where it is text in an encoding that is known.
#pragma once

#include <optional>
#include <ostream>

#include "base/error.h"
#include "base/file.h"
#include "base/progress.h"
#include "server/import/gunzip.h"
#include "server/import/transcoder.h"

namespace blindfetch {

bool named_gzip(const std::filesystem::path& path);
// A file's name, without any .gz.
std::filesystem::path unzipped_name(const std::filesystem::path& path);

class InputStream {
 public:
  // With `may_be_gzip`, gzip is recognized by its first bytes.
  InputStream(File file, bool may_be_gzip);

  // Before any `read`. Without `encoding`, a byte-order mark names it.
  void take_as_text(const std::optional<std::string>& encoding, std::ostream& notices);
  // Empty where nothing names it.
  const std::string& encoding() const { return encoding_; }
  // Tells the user what was assumed or passed over.
  void note(std::string_view remark) const;

  const std::string& name() const { return file_.name(); }
  // Before any `read`: the first few KiB.
  std::string_view start();
  // The same, less any byte order mark and all white space.
  std::string squeezed_start();

  // Returns less than asked only at the end.
  size_t read(ByteSpan into);

 private:
  size_t read_fresh(ByteSpan into);

  File file_;
  std::optional<Gunzip> gzip_;
  std::optional<Progress> progress_;
  uint64_t consumed_ = 0;
  std::string ready_;
  std::string encoding_;
  std::optional<Transcoder> transcoder_;
  std::ostream* notices_ = nullptr;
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
