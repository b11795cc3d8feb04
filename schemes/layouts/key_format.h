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

  // The same, but refuses a key that does not fit.
  std::string require(std::string_view key) const;
  // `where` starts the message.
  [[noreturn]] void refuse(std::string_view key, std::string_view where = "") const;
};

// That of a table of keywords, which users cannot choose.
inline constexpr std::string_view kWordFormat = "word";

// The runs of letters, marks and digits in UTF-8 text, as `caseless` spells them, each once.
std::vector<std::string> words_of(std::span<const std::string> texts);

// Null for an unknown name.
const KeyFormat* find_key_format(std::string_view name);
std::vector<std::string> key_format_names();

}  // namespace blindfetch
