#include "ingest/readers/secrets.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/sizes.h"
#include "rpc/credentials.h"

namespace blindfetch {
namespace {

Bytes contents_of(const File& file) {
  Bytes contents(file.size());
  file.read_at(0, contents);
  return contents;
}

}  // namespace

Secrets::Secrets(std::span<const std::string> paths, const std::string& token_file) {
  if (std::error_code ignored; std::filesystem::is_regular_file(token_file, ignored)) {
    for (std::string& token : read_tokens(token_file, [](const std::string& /*fault*/) {})) {
      tokens_.insert(std::move(token));
    }
  }
  for (const std::string& path : paths) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) continue;
    const File file = File::open(std::filesystem::absolute(path));
    // A longer one is refused when the server reads it.
    if (file.size() > 0 && file.size() <= 16 * kMiB) contents_.push_back(contents_of(file));
  }
}

// Looks for a token as a word near the file's start, which is where a backup of the token file or a
// client's script has one.
bool Secrets::has_token(const File& file) const {
  Bytes start(tokens_.empty() || !file.is_regular() ? 0 : std::min(file.size(), 64 * kKiB));
  file.read_at(0, start);
  const std::string_view text = text_of(start);
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find_first_of(" \t\r\n\"'", at), text.size());
    if (tokens_.contains(text.substr(at, end - at))) return true;
    at = end + 1;
  }
  return false;
}

std::optional<std::string> Secrets::reason_against(const File& file, bool allows_keys) const {
  for (const Bytes& secret : contents_) {
    if (file.is_regular() && file.size() == secret.size() && contents_of(file) == secret) {
      return "it holds the server's own key, tokens or options";
    }
  }
  if (has_token(file)) return "it holds one of the server's tokens";
  const FileKind kind = kind_of(file);
  if (kind == FileKind::kDatabase || kind == FileKind::kCache)
    return concat("it is ", name_of(kind));
  if (is_secret(kind) && !allows_keys) {
    return concat("it is ", name_of(kind), "; --hidden takes it");
  }
  return std::nullopt;
}

}  // namespace blindfetch
