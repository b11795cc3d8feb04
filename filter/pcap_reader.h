// Packets of a pcap or pcapng capture, through libpcap.
#pragma once

#include <exception>
#include <functional>

#include "base/input/input_stream.h"

struct pcap;  // NOLINT(readability-identifier-naming): libpcap's name

namespace blindfetch {

// Reads a capture's packets in order, as the filter's records.
class PcapReader {
 public:
  // Returns whether the input starts as a capture does. It consumes nothing.
  static bool recognizes(InputStream& input);

  // Reads the header of `input`, which must outlive it. Throws kInput unless it is a capture of a
  // link type that `has_ip_packets` accepts.
  explicit PcapReader(InputStream& input);
  PcapReader(const PcapReader&) = delete;
  PcapReader& operator=(const PcapReader&) = delete;

  // Returns libpcap's DLT_ number for the capture's link layer.
  int link_type() const;
  // Returns the next packet as a record that is valid until the next call, or no bytes at the end.
  // A packet of another link type than the first is reported to `pass_over`, and so is a last one
  // that is cut short. Throws kInput for other damage.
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
