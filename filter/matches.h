// Recovering the matches from a filter's output.
#pragma once

#include <map>

#include "base/file.h"
#include "blindfetch/v1/filter.pb.h"

namespace blindfetch::filter {

// The records that a filter caught, and whether any may be missing.
struct Matches {
  v1::FilterHeader header;
  std::map<uint64_t, Bytes> records;  // by their place in the stream, without the false matches
  size_t buffers = 0;
  // The buffers that held too much to recover, and whether the file ends before its last buffer. In
  // either case, some matches are missing.
  size_t overflowed = 0;
  bool truncated = false;
  // The records that the filter could not read, and whether it stopped before the stream's end, as
  // it reported them.
  uint64_t passed_over = 0;
  bool ended_early = false;
};

// Decrypts a buffer file with the key file of its selector, and returns the matches. Throws kInput
// if the two do not belong together, and kVerification if either is damaged.
Matches open_buffers(File& key_file, File& buffers);

}  // namespace blindfetch::filter
