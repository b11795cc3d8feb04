#include "filter/records.h"

#include <arpa/inet.h>
#include <pcap/dlt.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/words.h"

namespace blindfetch::filter {
namespace {

constexpr size_t kAddressBytes = 4;

std::string address_key(ByteView address) { return std::string(1, 0).append(text_of(address)); }

std::optional<std::string> parse_address(std::string_view text) {
  std::array<uint8_t, kAddressBytes> address{};
  if (text.size() > 15 || inet_pton(AF_INET, std::string(text).c_str(), address.data()) != 1) {
    return std::nullopt;
  }
  return address_key(address);
}

void find_addresses(std::string_view text, std::vector<std::string>& keys) {
  constexpr std::string_view kDigits = "0123456789";
  for (size_t start = text.find_first_of(kDigits); start < text.size();) {
    const size_t end = std::min(text.find_first_not_of("0123456789.", start), text.size());
    // Dots at the end close a sentence. A fourth within comes before a port.
    std::string_view run = text.substr(start, end - start);
    run = run.substr(0, run.find_last_of(kDigits) + 1);
    if (std::ranges::count(run, '.') == 4) run = run.substr(0, run.rfind('.'));
    if (auto key = parse_address(run)) keys.push_back(*key);
    start = text.find_first_of(kDigits, end);
  }
}

// What follows the link's header, where that says it is IPv4 or says nothing.
ByteView past_link_header(int link_type, ByteView frame) {
  const auto from = [&](size_t at) { return frame.subspan(std::min(at, frame.size())); };
  const auto type_at = [&](size_t at) {
    return at + 2 <= frame.size() ? ntohs(load_le<uint16_t>(&frame[at])) : 0;
  };
  constexpr int kIp = 0x0800;
  if (link_type == DLT_NULL || link_type == DLT_LOOP) return from(4);
  if (link_type == DLT_LINUX_SLL2) return type_at(0) == kIp ? from(20) : ByteView();
  if (link_type != DLT_EN10MB && link_type != DLT_LINUX_SLL) return frame;
  size_t at = link_type == DLT_EN10MB ? 12 : 14;
  while (type_at(at) == 0x8100 || type_at(at) == 0x88A8) at += 4;  // VLAN tags
  return type_at(at) == kIp ? from(at + 2) : ByteView();
}

[[noreturn]] void malformed() {
  fail(ErrorKind::kVerification, "the buffer holds a malformed record; do not trust its filter");
}

}  // namespace

std::string normal_key(const std::string& key) {
  if (std::optional<std::string> address = parse_address(trim_ascii(key))) return *address;
  if (std::optional<std::string> word = only_word(key); word && !is_phrase(*word)) return *word;
  fail(ErrorKind::kInput, quote(key), " is neither one word nor an IPv4 address");
}

bool has_ip_packets(int link_type) {
  constexpr std::array kKnown{DLT_EN10MB, DLT_LINUX_SLL, DLT_LINUX_SLL2, DLT_NULL,
                              DLT_LOOP,   DLT_RAW,       DLT_IPV4};
  return std::ranges::count(kKnown, link_type) > 0;
}

KeyFinder::KeyFinder(const v1::FilterHeader& header)
    : header_(header), column_(header.text(), header.text().key_column()) {}

const std::vector<std::string>& KeyFinder::keys_of(ByteView record) {
  keys_.clear();
  if (header_.has_packets()) {
    if (record.size() < sizeof(PacketStart)) malformed();
    add_addresses(record.subspan(sizeof(PacketStart)));
    return keys_;
  }
  const Record cells = table::read_cells(record);
  if (cells.size() != table::cell_count(header_.text()) || !std::ranges::all_of(cells, is_utf8)) {
    malformed();
  }
  const std::vector<std::string> texts = column_.texts(cells);
  keys_ = words_of(texts);
  for (const std::string& text : texts) find_addresses(text, keys_);
  return keys_;
}

void KeyFinder::add_addresses(ByteView frame) {
  const ByteView packet = past_link_header(header_.packets().link_type(), frame);
  if (packet.size() < 20 || packet[0] >> 4U != 4) return;
  if (header_.packets().by_source())
    keys_.push_back(address_key(packet.subspan(12, kAddressBytes)));
  if (header_.packets().by_destination()) {
    keys_.push_back(address_key(packet.subspan(16, kAddressBytes)));
  }
}

}  // namespace blindfetch::filter
