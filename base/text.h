// Small text helpers, and the escaping that keeps users' text inert on a terminal or in a log.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace blindfetch {

// A Unicode code point, and its length in bytes of UTF-8.
struct Character {
  char32_t code = 0;
  size_t length = 0;  // zero where the text does not start with valid UTF-8
};

// Decodes the first character of `text`, which must not be empty. All decoding of UTF-8 goes
// through this function.
Character first_character(std::string_view text);

// Calls visit(code point, its bytes) for each character. A stray byte, one that is not part of
// valid UTF-8, is given as U+FFFD.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    const std::string_view bytes = text.substr(0, length == 0 ? 1 : length);
    visit(length == 0 ? U'\uFFFD' : code, bytes);
    text.remove_prefix(bytes.size());
  }
}

// Returns the length of the longest prefix that has at most `most` bytes and cuts no character. A
// stray byte counts as a character.
size_t whole_characters(std::string_view text, size_t most);

// These return whether all of the text is ASCII, and whether all of it is valid UTF-8.
bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

// Returns the text with A to Z in lower case, and every other byte unchanged.
std::string ascii_lower(std::string_view text);

// Returns the part of the text that is left without ASCII white space at either end.
std::string_view trim_ascii(std::string_view text);

// Returns two lower-case hexadecimal digits for each byte.
std::string to_hex(ByteView bytes);

// Parses pairs of hexadecimal digits, in either case. Returns nothing for any other text.
std::optional<Bytes> from_hex(std::string_view text);

// Parses one or more decimal digits, and returns nothing for any other text. A number past 64 bits
// gives UINT64_MAX.
std::optional<uint64_t> from_decimal(std::string_view text);

// Returns the text as one line of valid UTF-8, with control characters, direction overrides and
// stray bytes escaped.
std::string printable(std::string_view text);

// Returns the text for a message: printable, in double quotes, and cut short after 80 bytes.
std::string quote(std::string_view text);

// Returns the same JSON value on one line, with what `printable` would escape written as \u
// escapes. `json` must be valid JSON.
std::string printable_json(std::string_view json);

// Returns the strings of a range, with `separator` between them.
template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += item;
    first = false;
  }
  return text;
}

}  // namespace blindfetch
