#include "layouts/keys/key_format.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/domain.h"
#include "layouts/keys/doubtful_keys.h"
#include "layouts/keys/phone.h"
#include "layouts/keys/ranges.h"
#include "layouts/keys/words.h"

namespace blindfetch {
namespace {

using Key = std::optional<std::string>;

// Unicode's white space, and the byte-order mark. A fixed list, so no Unicode version changes it.
bool is_space(char32_t code) {
  return (code >= 9 && code <= 13) || code == ' ' || code == 0x85 || code == 0xA0 ||
         code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
         code == 0x202F || code == 0x205F || code == 0x3000 || code == 0xFEFF;
}

std::string_view trim(std::string_view text) {
  std::string_view kept;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (is_space(code)) return;
    kept = {kept.empty() ? bytes.data() : kept.data(), bytes.data() + bytes.size()};
  });
  return kept;
}

// Putting a run of marks in order takes quadratic time. Unicode's stream-safe text has 30 at most.
bool has_too_many_marks(std::string_view text) {
  size_t run = 0;
  size_t longest = 0;
  for_each_character(text, [&](char32_t code, std::string_view /*bytes*/) {
    const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
    run = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ? run + 1 : 0;
    longest = std::max(longest, run);
  });
  return longest > 30;
}

Key map(std::string_view text, int options) {
  if (has_too_many_marks(text)) return std::nullopt;
  uint8_t* mapped = nullptr;
  const ssize_t size =
      utf8proc_map(bytes_of(text).data(), static_cast<ssize_t>(text.size()), &mapped,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE));
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(mapped, std::free);
  if (size < 0) return std::nullopt;
  return std::string(text_of({mapped, static_cast<size_t>(size)}));
}

Key exact(std::string_view key) { return is_utf8(key) ? Key(key) : std::nullopt; }

Key text(std::string_view key) {
  if (is_ascii(key)) return std::string(trim_ascii(key));
  return is_utf8(key) ? map(trim(key), UTF8PROC_COMPOSE) : std::nullopt;
}

Key caseless(std::string_view key) {
  if (is_ascii(key)) return ascii_lower(trim_ascii(key));
  // Marks are put in order first, since folding can turn one into a letter.
  const Key ordered = is_utf8(key) ? map(trim(key), UTF8PROC_DECOMPOSE) : std::nullopt;
  return ordered ? map(*ordered, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD) : std::nullopt;
}

// The digits of a key that has only digits and separators after an optional prefix.
Key digits_of(std::string_view key, std::string_view prefix, std::string_view digits,
              std::string_view separators) {
  if (!is_utf8(key)) return std::nullopt;
  const std::string lower = ascii_lower(trim(key));
  std::string kept;
  bool fits = true;
  const size_t skip = lower.starts_with(prefix) ? prefix.size() : 0;
  for_each_character(
      std::string_view(lower).substr(skip), [&](char32_t code, std::string_view bytes) {
        const bool dash = code >= 0x2010 && code <= 0x2015;
        if (digits.find(bytes) != std::string_view::npos) {
          kept += bytes;
        } else if (!is_space(code) && !dash && separators.find(bytes) == std::string_view::npos) {
          fits = false;
        }
      });
  return fits && (!kept.empty() || lower.empty()) ? Key(kept) : std::nullopt;
}

Key phone(std::string_view key) { return digits_of(key, "", "0123456789", "+-./()"); }
Key hex(std::string_view key) { return digits_of(key, "0x", "0123456789abcdef", "-.:"); }

Key e164(std::string_view key) {
  const Key digits = is_utf8(key) ? phone(without_marks(key)) : std::nullopt;
  if (!digits) return std::nullopt;
  return international_form(*digits);
}

const char* doubt_e164(std::string_view key) { return doubt_phone(without_marks(key)); }

Key domain(std::string_view key) { return is_utf8(key) ? ascii_domain(trim(key)) : std::nullopt; }

Key range_point(std::string_view key) {
  const std::optional<Range> range = Range::of_value(key);
  return range ? Key(range->start) : std::nullopt;
}

constexpr const char* kPhoneDigits = "digits, with any of + - . / ( ) and spaces";

constexpr std::array kFormats{
    KeyFormat{"text", "UTF-8 text, with at most 30 accents on a letter", text},
    KeyFormat{"exact", "UTF-8 text", exact},
    KeyFormat{"caseless", "UTF-8 text, with at most 30 accents on a letter", caseless},
    KeyFormat{kPhoneFormat, kPhoneDigits, e164, doubt_e164, true},
    KeyFormat{kDigitsFormat, kPhoneDigits, phone, doubt_phone},
    KeyFormat{"hex", "hex digits, with any of - . : and spaces", hex, doubt_hex},
    KeyFormat{"domain", "a domain name alone, such as ads.example.com", domain, nullptr, true},
    KeyFormat{kWordFormat, "words of letters and digits", only_word},
    KeyFormat{kRangeFormat, kRangeValues, range_point, nullptr, true},
};

}  // namespace

std::string KeyFormat::fault(std::string_view key) const {
  const bool fits = normalize(key).has_value();
  const char* reason = fits && doubt != nullptr ? doubt(key) : nullptr;
  if (fits && reason == nullptr) return "";
  return concat(quote(key), " does not fit the key format ", name == kPhoneFormat ? "phone" : name,
                "; ", fits ? reason : concat("it should be ", expects));
}

std::string KeyFormat::require(std::string_view key, uint64_t line) const {
  Key normal = normalize(key);
  if (!normal || (doubt != nullptr && doubt(key) != nullptr)) {
    throw UnfitKey(concat(line == 0 ? "" : concat("line ", line, ": "), fault(key)));
  }
  return std::move(*normal);
}

const KeyFormat* find_key_format(std::string_view name) {
  for (const KeyFormat& format : kFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

std::vector<std::string> key_format_names() {
  return {"text", "exact", "caseless", "phone", "digits", "hex", "domain"};
}

std::string key_format_for_option(std::string_view option) {
  if (option == "phone") return std::string(kPhoneFormat);
  return std::string(option == "digits" ? kDigitsFormat : option);
}

}  // namespace blindfetch
