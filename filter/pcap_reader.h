// Packets of a pcap or pcapng capture, through libpcap.
#pragma once

#include <exception>
#include <functional>

#include "base/input/input_stream.h"

struct pcap;  // NOLINT(readability-identifier-naming): libpcap's name

namespace blindfetch {

class PcapReader {
 public:
  static bool recognizes(InputStream& input);

  explicit PcapReader(InputStream& input);
  PcapReader(const PcapReader&) = delete;
  PcapReader& operator=(const PcapReader&) = delete;

  int link_type() const;
  // As a filter's record, until the next call. Empty at the end. A packet of another link type than
  // the first goes to `pass_over`, and so does a last one that is cut short.
  ByteView next(const std::function<void(const std::string& fault)>& pass_over);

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
