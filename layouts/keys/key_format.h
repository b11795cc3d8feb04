// Which spellings of a key count as the same key. The database names its format, so client and
// server always agree.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch {

struct KeyFormat {
  std::string_view name;
  // Completes "it should be ...".
  std::string_view expects;
  // The one spelling that is hashed and compared, or nothing if the key does not fit the format.
  std::optional<std::string> (*normalize)(std::string_view key);

  // Why a key's normal form is probably not what was meant, or null. No such key is filed or asked
  // for, but a database that has one still reads.
  const char* (*doubt)(std::string_view key) = nullptr;

  // Why a key cannot be filed or asked for, or empty.
  std::string fault(std::string_view key) const;
  // The normal form. Fails with kInput if the key has a fault, after `line` unless that is zero.
  std::string require(std::string_view key, uint64_t line = 0) const;
};

// That of a table of keywords, which users cannot choose.
inline constexpr std::string_view kWordFormat = "word";

// Null for an unknown name.
const KeyFormat* find_key_format(std::string_view name);
std::vector<std::string> key_format_names();

}  // namespace blindfetch
