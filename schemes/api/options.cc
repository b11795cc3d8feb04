#include "schemes/api/options.h"

#include <algorithm>

namespace blindfetch {
namespace {

template <class Value>
std::optional<Value> value_of(std::span<const OptionValue> given, const SchemeOption& option) {
  const auto found = std::ranges::find(given, &option, &OptionValue::option);
  if (found == given.end()) return std::nullopt;
  return std::get<Value>(found->value);
}

}  // namespace

std::optional<uint64_t> SchemeOptions::number(const SchemeOption& option) const {
  return value_of<uint64_t>(given, option);
}

std::optional<std::string> SchemeOptions::name(const SchemeOption& option) const {
  return value_of<std::string>(given, option);
}

bool SchemeOptions::has(const SchemeOption& option) const {
  return std::ranges::count(given, &option, &OptionValue::option) > 0;
}

void SchemeOptions::set(OptionValue value) {
  std::erase_if(given, [&](const OptionValue& old) { return old.option == value.option; });
  given.push_back(std::move(value));
}

}  // namespace blindfetch
