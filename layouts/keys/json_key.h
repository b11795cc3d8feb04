// Finds the key in a JSON record, without retyping anything.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace blindfetch {

inline constexpr size_t kMaxJsonDepth = 128;

struct JsonKey {
  std::string member;
  std::string text;   // a string's contents, or a number as it was written
  std::string fault;  // why the record has no usable key, or empty
};

// With no `member`, takes the object's first.
JsonKey find_json_key(std::string_view json, const std::string* member);

struct JsonTexts {
  std::vector<std::string> texts;
  std::string fault;  // why the record is not a JSON object, or empty
};

// Every string and number within a member, at any depth; with no `member`, within the object.
JsonTexts find_json_texts(std::string_view json, const std::string* member);

}  // namespace blindfetch
