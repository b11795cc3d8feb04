// The commands of `blindfetch`, once their arguments are parsed. Each returns the exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "client/core/lookup.h"
#include "client/grpc/driver.h"

namespace blindfetch {

// The parsed arguments of every command that talks to a server.
struct Arguments {
  std::vector<std::string> servers{kDefaultAddress};
  ConnectionOptions connection;
  LookupOptions lookup;
  bool json = false;
  bool stats = false;
  bool lists_partitions = false;
  std::vector<std::string> keys;
  std::optional<std::string> keys_from;
  std::optional<std::string> encoding;
  std::optional<std::string> output;
  std::vector<std::string> input_paths;  // of tokens and options, which the output must not replace

  // The tree head for `proof`: either `root` and `tree_size`, or the path of a signed head or of
  // a checkpoint, with that of the log's key.
  std::optional<std::string> root;
  std::optional<std::string> tree_size;
  std::optional<std::string> signed_head;
  std::optional<std::string> checkpoint;
  std::optional<std::string> log_key;
};

// Looks the keys up, and prints their answers.
int get_command(Arguments arguments);

// Fetches a log's inclusion proofs, verifies them against the tree head, and prints them.
int proof_command(Arguments arguments);

// Reads passwords from the user, and prints how often each was breached.
int password_command(Arguments arguments);

// Prints the public catalog of a database of files, or the partitions of a table.
int list_command(const Arguments& arguments);

// Prints each server's databases, and what a look-up would cost under each scheme.
int info_command(const Arguments& arguments);

}  // namespace blindfetch
