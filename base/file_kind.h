// The kinds of file that must not be overwritten by another kind, or published with a folder.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/file.h"

namespace blindfetch {

// What a file holds, as its first bytes show.
enum class FileKind : uint8_t {
  kDatabase,
  kCache,
  kSelector,
  kFilterKey,
  kFilterBuffer,
  kHead,
  kHidingSecret,
  kPrivateKey,  // in PEM, or as OpenSSH or PGP write one
  kOther,
};

// Returns the bytes that start every file of one of the project's own kinds, or an empty string for
// the other kinds.
constexpr std::string_view magic_of(FileKind kind) {
  switch (kind) {
    case FileKind::kDatabase:
      return "\x89"
             "blindfetch\n";
    case FileKind::kCache:
      return "blindfetch tiles";
    case FileKind::kSelector:
      return "blindfetch filter selector ";
    case FileKind::kFilterKey:
      return "blindfetch filter key ";
    case FileKind::kFilterBuffer:
      return "blindfetch filter buffer ";
    case FileKind::kHead:
      return "blindfetch head\n";
    case FileKind::kHidingSecret:
      return "blindfetch secret ";
    default:
      return "";
  }
}

// Returns the kind's name for a message, such as "a database".
std::string_view name_of(FileKind kind);

// Returns whether a file of this kind must stay private.
constexpr bool is_secret(FileKind kind) {
  return kind == FileKind::kPrivateKey || kind == FileKind::kFilterKey ||
         kind == FileKind::kHidingSecret;
}

// Returns the kind of a regular file, judged from its first 16 KiB. Any other file is kOther.
FileKind kind_of(const File& file);

// Returns the kind of whatever starts with these bytes.
FileKind kind_of_start(std::string_view start);

// Throws a kInput Error if writing to `path` would replace a file that is neither empty nor of this
// kind.
void require_replaceable(const std::filesystem::path& path, FileKind kind);

// Throws a kInput Error if `output` is the same regular file as `input`. An input of "-" is
// standard input.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace blindfetch
