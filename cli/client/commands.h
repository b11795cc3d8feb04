// The commands of `blindfetch`, once their arguments are parsed. Each returns the exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "client/core/lookup.h"
#include "client/grpc/driver.h"

namespace blindfetch {

struct Arguments {
  std::vector<std::string> servers{kDefaultAddress};
  ConnectionOptions connection;
  LookupOptions lookup;
  bool json = false;
  bool stats = false;
  std::vector<std::string> keys;
  std::optional<std::string> keys_from;
  std::optional<std::string> encoding;
  std::optional<std::string> output;
  std::vector<std::string> input_paths;  // of tokens and options, which the output must not replace

  // A tree head: the first two, or the paths of the last two.
  std::optional<std::string> root;
  std::optional<std::string> tree_size;
  std::optional<std::string> signed_head;
  std::optional<std::string> log_key;
};

int get_command(Arguments arguments);
int proof_command(Arguments arguments);
int password_command(Arguments arguments);
int list_command(const Arguments& arguments);
int info_command(const Arguments& arguments);

}  // namespace blindfetch
