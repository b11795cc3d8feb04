// `blindfetch filter new` and `open`, once their arguments are parsed. Each returns the exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "filter/chunk.h"

namespace blindfetch {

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

int filter_new_command(FilterArguments arguments);
int filter_open_command(const FilterArguments& arguments);

}  // namespace blindfetch
