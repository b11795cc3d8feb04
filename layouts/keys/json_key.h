// Finds the key in a JSON record, without retyping anything.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace blindfetch {

inline constexpr size_t kMaxJsonDepth = 128;

// A record's key, and the name of the member that holds it.
struct JsonKey {
  std::string member;
  std::string text;   // a string's contents, or a number as it was written
  std::string fault;  // why the record has no usable key, or empty
};

// Returns the key in a top-level member of a JSON object, or in its first if `member` is null. A
// bad record is reported in `fault`, and not thrown.
JsonKey find_json_key(std::string_view json, const std::string* member);

// The strings and numbers that were found in a record.
struct JsonTexts {
  std::vector<std::string> texts;
  std::string fault;  // why the record is not a JSON object, or empty
};

// Returns every string and number within a member, at any depth, or within the whole object if
// `member` is null. A nested member has dots between its names, as in "user.id".
JsonTexts find_json_texts(std::string_view json, const std::string* member);

}  // namespace blindfetch
