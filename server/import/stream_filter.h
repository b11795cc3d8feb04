// From a user's stream and a client's selector to the filter's output.
#pragma once

#include "schemes/filter/sieve.h"
#include "server/import/input_stream.h"

namespace blindfetch {

struct StreamOptions {
  std::optional<uint64_t> capacity;
  std::optional<std::string> format;   // "pcap", or a table's
  std::optional<std::string> address;  // "source", "destination" or "either"
  std::optional<std::string> keywords;
  std::optional<std::string> encoding;
};

filter::Sieve::Counts filter_stream(File& selector, File input, const StreamOptions& options,
                                    File& output, std::ostream& notices);

}  // namespace blindfetch
