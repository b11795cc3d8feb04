// Packets of a pcap or pcapng capture, through libpcap.
#pragma once

#include <exception>

#include "server/import/input_stream.h"

struct pcap;  // NOLINT(readability-identifier-naming): libpcap's name

namespace blindfetch {

class PcapReader {
 public:
  static bool recognizes(InputStream& input);

  explicit PcapReader(InputStream& input);
  PcapReader(const PcapReader&) = delete;
  PcapReader& operator=(const PcapReader&) = delete;

  int link_type() const;
  // As a filter's record, until the next call. Empty at the end.
  ByteView next();

 private:
  static ssize_t read(void* reader, char* into, size_t size) noexcept;

  InputStream& input_;
  std::exception_ptr failure_;  // of the input, which cannot be thrown through C
  std::vector<char> buffer_;
  std::shared_ptr<pcap> capture_;
  uint64_t packets_ = 0;
  Bytes record_;
};

}  // namespace blindfetch
