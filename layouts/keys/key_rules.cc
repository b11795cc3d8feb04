#include "layouts/keys/key_rules.h"

#include <algorithm>
#include <iomanip>

#include "base/text.h"
#include "layouts/keys/phone.h"
#include "layouts/layout.h"

namespace blindfetch {
namespace {

std::vector<std::string> split_parts(std::string_view text) {
  const bool has_tabs = text.find('\t') != std::string_view::npos;
  std::vector<std::string> parts(1);
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == (has_tabs ? '\t' : ',') && !is_quoted) {
      parts.emplace_back();
    } else if (has_tabs || text[i] != '"' || (!is_quoted && !trim_ascii(parts.back()).empty())) {
      parts.back() += text[i];
    } else if (is_quoted && text.substr(i + 1).starts_with('"')) {
      parts.back() += text[++i];
    } else {
      is_quoted = !is_quoted;
    }
  }
  return parts;
}

}  // namespace

KeyRules::KeyRules(std::string_view format, const v1::TableLayout& schema)
    : format_(find_key_format(format)),
      part_names_(schema.key_parts().begin(), schema.key_parts().end()),
      has_national_numbers_(schema.has_national_numbers()),
      has_unmarked_numbers_(schema.has_unmarked_numbers()) {
  if (format_ == nullptr) refuse_unknown("key format", format);
  if (schema.country().empty() || format != kPhoneFormat) return;
  try {
    country_ = require_country(schema.country());
  } catch (const Error& error) {
    country_fault_ = error.what();  // numbers in international form can still be asked for
  }
}

void KeyRules::set_country(std::string_view country) {
  if (format_->name == kDigitsFormat || (format_->name == kPhoneFormat && has_unmarked_numbers_)) {
    fail(ErrorKind::kInput,
         "the database keeps numbers as they were written, with no country; "
         "leave out --country, or have it built again with that option");
  }
  if (format_->name != kPhoneFormat) return;
  country_ = require_country(country);
  country_fault_.clear();
}

NormalKey KeyRules::of_part(std::string_view part) const {
  std::optional<std::string> normal = format_->normalize(part);
  if (!normal || (format_->doubt != nullptr && format_->doubt(part) != nullptr)) {
    return {"", format_->fault(part)};
  }
  if (part.find('+') != std::string_view::npos || normal->empty()) return {std::move(*normal)};
  if (!country_fault_.empty())
    return {"", concat(quote(part), " has no plus sign, and ", country_fault_)};
  if (country_.empty()) return {std::move(*normal)};
  const std::optional<std::string> dialled = dialled_from(country_, ascii_digits(part));
  if (!dialled) return {"", concat(quote(part), " is not a phone number in ", country_)};
  return {format_->normalize(*dialled).value_or("")};
}

// What ends a whole key is dropped, but in the start of one it may be meant.
NormalKey KeyRules::of_start(std::string_view start) const {
  if (format_->name == "domain") {
    const size_t label = start.rfind('.') + 1;
    if (!is_ascii(start.substr(label))) {
      return {
          "",
          concat(quote(start),
                 " ends within a label that is not ASCII; give that label whole, with its dot")};
    }
    const std::string rest = ascii_lower(trim_ascii(start.substr(label)));
    const NormalKey labels = label == 0 ? NormalKey() : of_part(start.substr(0, label));
    return labels.fault.empty() ? NormalKey{concat(labels.key, label == 0 ? "" : ".", rest)}
                                : labels;
  }
  if (!country_.empty() && !start.empty() && start.find('+') == std::string_view::npos) {
    return {"",
            concat(quote(start),
                   " is only the start of a number, so write it with + and its country's code")};
  }
  NormalKey normal = of_part(start);
  const bool is_trimmed = format_->name == "text" || format_->name == "caseless";
  if (is_trimmed && !normal.key.empty() && start.ends_with(' ')) normal.key += ' ';
  return normal;
}

NormalKey KeyRules::of_parts(std::span<const std::string> parts, bool is_prefix) const {
  NormalKey whole;
  for (const std::string& text : parts) {
    NormalKey part = is_prefix && &text == &parts.back() ? of_start(text) : of_part(text);
    if (part.fault.empty() && part_names_.size() > 1 && part.key.find('\t') != std::string::npos) {
      part = {"", concat(quote(text), " has a tab, which a key of several parts may not")};
    }
    if (!part.fault.empty() || parts.size() == 1) return part;
    whole.key += (&text == parts.data() ? "" : "\t") + part.key;
  }
  return whole;
}

std::string KeyRules::text_of(std::string_view normal) const {
  if (part_names_.size() < 2) return std::string(normal);
  std::vector<std::string> parts(1);
  for (const char c : normal) {
    if (c == '\t') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) {
    if (part.find_first_of(",\"") != std::string::npos) part = concat(std::quoted(part, '"', '"'));
  }
  return join(parts, ",");
}

NormalKey KeyRules::of_text(std::string_view text, bool is_prefix) const {
  if (part_names_.size() < 2) {
    NormalKey normal = is_prefix ? of_start(text) : of_part(text);
    if (format_->name == kPhoneFormat && normal.key.starts_with('0') && !has_national_numbers_) {
      return {"", concat(quote(text),
                         " is in national form; write it with its country's code, as "
                         "+41..., or give --country")};
    }
    return normal;
  }
  const std::vector<std::string> parts = split_parts(text);
  if (parts.size() == part_names_.size() || (is_prefix && parts.size() < part_names_.size())) {
    return of_parts(parts, is_prefix);
  }
  return {"",
          concat(quote(text), " should be ", part_names_.size(), " parts with commas between, as ",
                 quote(join(part_names_, ",")), "; put quotes round a part that has a comma")};
}

}  // namespace blindfetch
