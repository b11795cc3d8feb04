#include "base/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace blindfetch {
namespace {

// C0 and C1 controls, line separators, and the characters that reorder a line.
bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string unicode_escape(char32_t code) {
  return "\\u" + to_hex(std::array{static_cast<uint8_t>(code >> 8U), static_cast<uint8_t>(code)});
}

template <class Escape>
std::string escape_controls(std::string_view text, Escape escape) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (length == 0) {
      result += "\\x" + to_hex(bytes_of(text).first(1));
    } else if (steers_terminal(code)) {
      result += escape(code);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace

size_t whole_characters(std::string_view text, size_t most) {
  size_t size = 0;
  while (size < text.size()) {
    const size_t next = size + std::max<size_t>(first_character(text.substr(size)).length, 1);
    if (next > most) break;
    size = next;
  }
  return size;
}

bool is_ascii(std::string_view text) {
  uint8_t all = 0;
  for (const char c : text) all |= static_cast<uint8_t>(c);
  return all < 0x80;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    const size_t length = first_character(text).length;
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view trim_ascii(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) {
    text += kDigits[byte >> 4U];
    text += kDigits[byte & 15U];
  }
  return text;
}

std::optional<Bytes> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  // std::from_chars branches on each digit, which takes a fifth of the time of reading a list of
  // hashes.
  uint32_t wrong = 0;
  const auto value_of = [&](char character) {
    const uint32_t code = static_cast<uint8_t>(character);
    wrong |=
        static_cast<uint32_t>(code - '0' > 9) & static_cast<uint32_t>((code | 0x20U) - 'a' > 5);
    return (code & 15U) + (9 * (code >> 6U));
  };
  Bytes bytes(text.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<uint8_t>((value_of(text[2 * i]) << 4U) | value_of(text[(2 * i) + 1]));
  return wrong == 0 ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<uint64_t> from_decimal(std::string_view text) {
  uint64_t value = 0;
  const auto [rest, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (rest != text.data() + text.size() || text.empty()) return std::nullopt;
  return status == std::errc() ? value : UINT64_MAX;
}

std::string printable(std::string_view text) {
  return escape_controls(text, [](char32_t code) -> std::string {
    if (code == '\n') return "\\n";
    if (code == '\r') return "\\r";
    if (code == '\t') return "\\t";
    return unicode_escape(code);
  });
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 80;
  if (text.size() <= kLongest) return '"' + printable(text) + '"';
  return '"' + printable(text.substr(0, whole_characters(text, kLongest))) + "...\"";
}

std::string printable_json(std::string_view json) {
  // Valid JSON has raw C0 controls only as white space, and the others only inside strings.
  return escape_controls(
      json, [](char32_t code) { return code < 0x20 ? std::string(" ") : unicode_escape(code); });
}

}  // namespace blindfetch
