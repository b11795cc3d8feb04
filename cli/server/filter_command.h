// `blindfetch-server filter`, once its arguments are parsed.
#pragma once

#include "filter/stream_filter.h"

namespace blindfetch {

// The filter's own options, and the paths of its files.
struct FilterOptions : StreamOptions {
  std::string selector;
  std::string input;
  std::string output;
  bool allow_empty = false;
};

// Runs a client's encrypted selector over the input, until that ends or a signal comes, and writes
// the buffers for the client to open. If a fault ends the input early, it writes them and throws.
void filter_command(FilterOptions options);

}  // namespace blindfetch
