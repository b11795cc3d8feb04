// Where a look-up's answers go: standard output, or the file that -o names.
#pragma once

#include <optional>
#include <string>

#include "base/file.h"

namespace blindfetch {

// A server can choose how long one key's answer is, and so whether it fits the disk. So a failure
// after the look-up is kVerification, which invites no retry.
class AnswerOutput {
 public:
  // No path, or "-", is standard output.
  explicit AnswerOutput(const std::optional<std::string>& path);

  bool is_terminal() const;
  // Empty for standard output.
  std::filesystem::path folder() const { return file_ ? file_->folder() : ""; }

  void write(std::string_view text);
  // A file is put in place only if it `is_whole`.
  void finish(bool is_whole);

 private:
  File& target() { return file_ ? file_->file() : standard_; }
  void flush();

  std::optional<OutputFile> file_;
  File standard_;
  std::string held_;
};

}  // namespace blindfetch
