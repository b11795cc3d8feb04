// Recovering the matches from a filter's output.
#pragma once

#include <map>

#include "base/file.h"
#include "blindfetch/v1/filter.pb.h"

namespace blindfetch::filter {

struct Matches {
  v1::FilterHeader header;
  std::map<uint64_t, Bytes> records;  // by their place in the stream, without the false matches
  size_t buffers = 0;
  // If either, some matches are missing.
  size_t overflowed = 0;
  bool truncated = false;
  // As the filter reported them.
  uint64_t passed_over = 0;
  bool ended_early = false;
};

Matches open_buffers(File& key_file, File& buffers);

}  // namespace blindfetch::filter
