#include "layouts/keys/domain.h"

#include <idn2.h>

#include <cctype>
#include <memory>
#include <vector>

#include "base/text.h"

namespace blindfetch {
namespace {

constexpr size_t kMostLabelBytes = 63;
constexpr size_t kMostDomainBytes = 253;

std::optional<std::string> ascii_label(const std::string& label) {
  if (is_ascii(label)) return ascii_lower(label);
  char* converted = nullptr;
  const int status =
      idn2_to_ascii_8z(label.c_str(), &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  const std::unique_ptr<char, void (*)(void*)> owner(converted, idn2_free);
  return status == IDN2_OK ? std::optional<std::string>(converted) : std::nullopt;
}

}  // namespace

std::optional<std::string> ascii_domain(std::string_view name) {
  if (name.size() > 8 * kMostDomainBytes || !is_utf8(name)) return std::nullopt;
  std::vector<std::string> labels(1);
  for_each_character(name, [&](char32_t code, std::string_view bytes) {
    if (code == '.' || code == 0x3002 || code == 0xFF0E || code == 0xFF61) {
      labels.emplace_back();
    } else if (code == 0x1E9E) {
      labels.back() += "\u00DF";  // Unicode's tables mapped the capital to "ss" until 15.1
    } else {
      // libidn2 would drop the ASCII that no name may have, and stop at a zero byte.
      const bool is_bad =
          code < 0x80 && std::isalnum(static_cast<int>(code)) == 0 && code != '-' && code != '_';
      labels.back() += is_bad ? "\uFFFD" : bytes;
    }
  });
  if (labels.size() > 1 && labels.back().empty()) labels.pop_back();
  for (std::string& label : labels) {
    label = ascii_label(label).value_or("");
    if (label.empty() || label.size() > kMostLabelBytes ||
        label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) {
      return std::nullopt;
    }
  }
  std::string domain = join(labels, ".");
  return domain.size() <= kMostDomainBytes ? std::optional(std::move(domain)) : std::nullopt;
}

}  // namespace blindfetch
