// The files that are kept out of a database.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace blindfetch {

// Recognizes the server's own secrets, private keys, databases and caches by their contents.
class Secrets {
 public:
  Secrets() = default;
  // Reads the server's secret files and its tokens, so that a copy of one is recognized too. A path
  // that is not a regular file is ignored.
  Secrets(std::span<const std::string> paths, const std::string& token_file);

  // Returns why a file must not be published, or nothing if it may be. `allows_keys` admits private
  // keys other than the server's own.
  std::optional<std::string> reason_against(const File& file, bool allows_keys) const;

 private:
  bool has_token(const File& file) const;

  std::vector<Bytes> contents_;
  std::set<std::string, std::less<>> tokens_;
};

}  // namespace blindfetch
