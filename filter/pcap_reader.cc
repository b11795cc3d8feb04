#include "filter/pcap_reader.h"

#include <pcap/pcap.h>

#include <algorithm>

#include "base/text.h"
#include "filter/records.h"

namespace blindfetch {

bool PcapReader::recognizes(InputStream& input) {
  // Microseconds and nanoseconds in both byte orders, and pcapng.
  constexpr std::array<uint32_t, 5> kMagics{0xA1B2C3D4, 0xD4C3B2A1, 0xA1B23C4D, 0x4D3CB2A1,
                                            0x0A0D0D0A};
  const ByteView start = bytes_of(input.start());
  return start.size() >= 24 && std::ranges::count(kMagics, load_le<uint32_t>(start.data())) > 0 &&
         std::ranges::count(start.first(24), 0) > 0;
}

ssize_t PcapReader::read(void* reader, char* into, size_t size) noexcept {
  auto& self = *static_cast<PcapReader*>(reader);
  try {
    return static_cast<ssize_t>(self.input_.read({reinterpret_cast<uint8_t*>(into), size}));
  } catch (...) {
    self.failure_ = std::current_exception();
    return -1;
  }
}

PcapReader::PcapReader(InputStream& input) : input_(input), buffer_(64 * kKiB) {
  FILE* file = fopencookie(this, "r", {read, nullptr, nullptr, nullptr});
  if (file == nullptr) throw std::bad_alloc();
  std::ignore = setvbuf(file, buffer_.data(), _IOFBF, buffer_.size());
  std::array<char, PCAP_ERRBUF_SIZE> fault{};
  pcap_t* opened =
      pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, fault.data());
  if (opened == nullptr) {
    std::ignore = fclose(file);
    if (failure_) std::rethrow_exception(failure_);
    fail(ErrorKind::kInput, "it is not a capture: ", printable(fault.data()));
  }
  capture_.reset(opened, pcap_close);
  if (!filter::has_ip_packets(link_type())) {
    fail(ErrorKind::kInput, "its link type is ",
         pcap_datalink_val_to_description_or_dlt(link_type()),
         "; capture Ethernet, raw IP or Linux's `any` device");
  }
}

int PcapReader::link_type() const { return pcap_datalink(capture_.get()); }

ByteView PcapReader::next(const std::function<void(const std::string& fault)>& pass_over) {
  pcap_pkthdr* header = nullptr;
  const uint8_t* data = nullptr;
  for (;;) {
    const int status = pcap_next_ex(capture_.get(), &header, &data);
    if (status == 1) break;
    if (failure_) std::rethrow_exception(failure_);
    if (status == PCAP_ERROR_BREAK) return {};
    // libpcap tells these apart only in its words. After a whole block of a pcapng, it can go on.
    const std::string_view cause = pcap_geterr(capture_.get());
    if (cause.starts_with("an interface has")) continue;
    const std::string where = concat("packet ", ++packets_, ": ");
    if (cause.starts_with("a packet arrived on interface")) {
      pass_over(where + "its interface differs from the first in link type or snapshot length");
    } else if (feof(pcap_file(capture_.get())) != 0) {
      pass_over(where + printable(cause));
      return {};
    } else {
      fail(ErrorKind::kInput, where, printable(cause));
    }
  }
  ++packets_;
  record_.resize(sizeof(filter::PacketStart));
  store_le(record_.data(),
           filter::PacketStart{static_cast<uint32_t>(header->ts.tv_sec),
                               static_cast<uint32_t>(header->ts.tv_usec), header->len});
  append(record_, {data, header->caplen});
  return record_;
}

}  // namespace blindfetch
