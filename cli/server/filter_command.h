// `blindfetch-server filter`, once its arguments are parsed.
#pragma once

#include "filter/stream_filter.h"

namespace blindfetch {

struct FilterOptions : StreamOptions {
  std::string selector;
  std::string input;
  std::string output;
  bool allow_empty = false;
};

void filter_command(FilterOptions options);

}  // namespace blindfetch
