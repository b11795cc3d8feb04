// A record's keys, which the filter and its client must find alike.
#pragma once

#include <optional>

#include "blindfetch/v1/filter.pb.h"
#include "layouts/table/reader.h"

namespace blindfetch::filter {

// A packet's record is this, and then the bytes that were captured. Text's is a table's cells.
struct PacketStart {
  uint32_t seconds;
  uint32_t nanoseconds;
  uint32_t length;  // on the wire
};

// A word as `words_of` spells it, or for an IPv4 address a zero and its four bytes. Fails with
// kInput for anything else.
std::string normal_key(const std::string& key);

bool has_ip_packets(int link_type);

class KeyFinder {
 public:
  explicit KeyFinder(const v1::FilterHeader& header);

  // They last until the next call. A malformed record fails with kVerification.
  const std::vector<std::string>& keys_of(ByteView record);

 private:
  void add_addresses(ByteView frame);

  v1::FilterHeader header_;
  table::Column column_;
  std::vector<std::string> keys_;
};

}  // namespace blindfetch::filter
