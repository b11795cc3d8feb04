// Where a look-up's answers go: standard output, or the file that -o names.
#pragma once

#include <optional>
#include <string>

#include "base/file.h"

namespace blindfetch {

// Buffers and writes the answers. A server can choose how long one key's answer is, and so whether
// it fits the disk. A write that fails after the look-up therefore throws kVerification, which
// invites no retry.
class AnswerOutput {
 public:
  // Opens `path`, or standard output for no path or "-". Throws if it cannot be written or
  // replaced.
  explicit AnswerOutput(const std::optional<std::string>& path);

  // Returns whether the answers go to standard output, and that is a terminal.
  bool is_terminal() const;

  // Returns the file's folder, or an empty path for standard output.
  std::filesystem::path folder() const { return file_ ? file_->folder() : ""; }

  // Appends `text` to the output.
  void write(std::string_view text);

  // Writes what is buffered. A file is put in place only if `is_whole` is true.
  void finish(bool is_whole);

 private:
  File& target() { return file_ ? file_->file() : standard_; }
  void flush();

  std::optional<OutputFile> file_;
  File standard_;
  std::string held_;
};

}  // namespace blindfetch
