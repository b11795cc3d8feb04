// A record's keys, which the filter and its client must find alike.
#pragma once

#include <optional>

#include "blindfetch/v1/filter.pb.h"
#include "layouts/table/reader.h"

namespace blindfetch::filter {

// A packet's record is this, and then the bytes that were captured. A record of text is its cells,
// encoded as in a table.
struct PacketStart {
  uint32_t seconds;
  uint32_t nanoseconds;
  uint32_t length;  // on the wire
};

// Returns a key's normal form: a word as `words_of` spells it, or for an IPv4 address a zero and
// its four bytes. Throws kInput for anything else.
std::string normal_key(const std::string& key);

// Returns whether the filter can find IPv4 packets in frames of this libpcap link type.
bool has_ip_packets(int link_type);

// Finds the addresses of a packet, or the words and addresses in a record of text.
class KeyFinder {
 public:
  // The header says which kind the records are, and where their keys lie.
  explicit KeyFinder(const v1::FilterHeader& header);

  // Returns a record's keys in normal form, which are valid until the next call. Throws
  // kVerification for a malformed record.
  const std::vector<std::string>& keys_of(ByteView record);

 private:
  void add_addresses(ByteView frame);

  v1::FilterHeader header_;
  table::Column column_;
  std::vector<std::string> keys_;
};

}  // namespace blindfetch::filter
