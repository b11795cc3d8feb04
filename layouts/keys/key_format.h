// Which spellings of a key count as the same key. The database names its format, so client and
// server always agree.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace blindfetch {

// The refusal of one record for its key, after which a build could go on with the next.
class UnfitKey : public Error {
 public:
  explicit UnfitKey(const std::string& message) : Error(ErrorKind::kInput, message) {}
};

// A rule that reduces every spelling of a key to one, its normal form.
struct KeyFormat {
  std::string_view name;
  // The words that complete the message "it should be ...".
  std::string_view expects;
  // Returns the normal form, which is hashed and compared, or nothing if the key does not fit.
  std::optional<std::string> (*normalize)(std::string_view key);

  // Returns why a key's normal form is probably not what was meant, or null. No such key is stored
  // or asked for, but a database that has one can still be read.
  const char* (*doubt)(std::string_view key) = nullptr;

  // Whether a database keeps each key's normal form, since a library's release could change how a
  // cell is read.
  bool is_stored = false;

  // Returns why a key cannot be stored or asked for, or else an empty string.
  std::string fault(std::string_view key) const;
  // Returns the normal form. Throws UnfitKey if the key has a fault, naming `line` unless it is
  // zero.
  std::string require(std::string_view key, uint64_t line = 0) const;
};

// The key formats of a table of keywords and of ranges, which users cannot choose by name.
inline constexpr std::string_view kWordFormat = "word";
inline constexpr std::string_view kRangeFormat = "range";

// The key formats that `--key-format phone` and `--key-format digits` choose.
inline constexpr std::string_view kPhoneFormat = "e164";
inline constexpr std::string_view kDigitsFormat = "phone";

// Returns the format that a manifest names, or null if there is none.
const KeyFormat* find_key_format(std::string_view name);
// Returns the names that --key-format takes.
std::vector<std::string> key_format_names();
// Returns a manifest's name for one of those.
std::string key_format_for_option(std::string_view option);

}  // namespace blindfetch
