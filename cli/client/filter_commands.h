// `blindfetch filter new` and `open`, once their arguments are parsed. Each returns the exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "filter/chunk.h"

namespace blindfetch {

// The parsed arguments: those of both commands, then those of `new`, then those of `open`.
struct FilterArguments {
  std::string key_file;
  std::optional<std::string> output;

  std::vector<std::string> keys;
  std::optional<std::string> keys_from;
  std::optional<std::string> encoding;
  uint32_t buckets = 256;
  uint32_t max_keys = filter::kDefaultMaxKeys;

  std::string buffer;
  bool json = false;
  bool partial = false;
};

// Writes a selector, which is the keys encrypted for a server's filter, and the key file that opens
// its results. Throws kInput if the key file already exists.
int filter_new_command(FilterArguments arguments);

// Decrypts a filter's buffers, and writes the records that matched. Throws if they are incomplete,
// after writing what there is if `partial` is set or the filter merely stopped early.
int filter_open_command(const FilterArguments& arguments);

}  // namespace blindfetch
