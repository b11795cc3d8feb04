#include "base/file_kind.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

// The key may follow its certificates.
bool has_private_key(std::string_view text) {
  constexpr std::string_view kBegin = "-----BEGIN ";
  for (size_t at = text.find(kBegin); at < text.size(); at = text.find(kBegin, at + 1)) {
    const std::string_view line = text.substr(at, text.find_first_of("\r\n", at) - at);
    const bool starts_line = at == 0 || text[at - 1] == '\n' || text[at - 1] == '\r';
    if (starts_line && line.find("PRIVATE KEY") != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

std::string_view name_of(FileKind kind) {
  constexpr std::array kNames{"a database",
                              "a server's cache",
                              "a filter's selector",
                              "a filter's key file",
                              "a filter's buffer",
                              "a renewed head",
                              "the secret of hidden records",
                              "a private key",
                              "a file of another kind"};
  return kNames.at(static_cast<size_t>(kind));
}

FileKind kind_of(const File& file) {
  Bytes start(file.is_regular() ? std::min(file.size(), 16 * kKiB) : 0);
  file.read_at(0, start);
  return kind_of_start(text_of(start));
}

FileKind kind_of_start(std::string_view start) {
  using enum FileKind;
  for (const FileKind kind :
       {kDatabase, kCache, kSelector, kFilterKey, kFilterBuffer, kHead, kHidingSecret}) {
    if (start.starts_with(magic_of(kind))) return kind;
  }
  return has_private_key(start) ? kPrivateKey : kOther;
}

void require_replaceable(const fs::path& path, FileKind kind) {
  std::error_code ignored;
  if (OutputFile::is_written_in_place(path) || !fs::exists(path, ignored)) return;
  const File existing = File::open(fs::absolute(path));
  const FileKind found = kind_of(existing);
  if (found == kind || existing.size() == 0) return;
  fail(ErrorKind::kInput, "-o names ", path.string(), ", which is ",
       found == FileKind::kOther ? concat("not ", name_of(kind)) : name_of(found),
       " and would be lost; choose another path, or remove it first");
}

void require_distinct(const fs::path& output, const fs::path& input) {
  std::error_code ignored;
  if (!fs::is_regular_file(output, ignored) ||
      !fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored)) {
    return;
  }
  fail(ErrorKind::kInput, "-o names the input itself, ", output.string(),
       ", which would be lost; choose another path");
}

}  // namespace blindfetch
