// The files that are kept out of a database.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace blindfetch {

class Secrets {
 public:
  Secrets() = default;
  // Reads the server's own secrets, so that a copy of one is known too.
  Secrets(std::span<const std::string> paths, const std::string& token_file);

  // Why a file must not be published, if so. `allows_keys` lets other private keys in.
  std::optional<std::string> reason_against(const File& file, bool allows_keys) const;

 private:
  bool has_token(const File& file) const;

  std::vector<Bytes> contents_;
  std::set<std::string, std::less<>> tokens_;
};

}  // namespace blindfetch
