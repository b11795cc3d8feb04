// The commands of `blindfetch`, once their arguments are parsed. Each returns the exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/lookup.h"

namespace blindfetch {

struct Arguments {
  std::string server = kDefaultAddress;
  ConnectionOptions connection;
  LookupOptions lookup;
  bool json = false;
  bool stats = false;
  std::vector<std::string> keys;
  std::optional<std::string> keys_from;
  std::optional<std::string> output;
};

int get_command(Arguments arguments);
int list_command(const Arguments& arguments);
int info_command(const Arguments& arguments);

}  // namespace blindfetch
