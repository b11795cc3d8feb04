#include "server/import/stream_filter.h"

#include "base/text.h"
#include "server/import/pcap_reader.h"
#include "server/import/table_import.h"

namespace blindfetch {
namespace {

using MakeSieve = std::function<filter::Sieve&(const v1::FilterHeader& header)>;

void filter_packets(InputStream& input, const StreamOptions& options, const MakeSieve& make) {
  if (options.keywords || options.encoding) {
    fail(ErrorKind::kInput, "a capture takes no --keywords or --encoding; its keys are addresses");
  }
  naming_input(input.name(), [&] {
    PcapReader packets(input);
    v1::FilterHeader header;
    header.mutable_packets()->set_link_type(packets.link_type());
    header.mutable_packets()->set_by_source(options.address != "destination");
    header.mutable_packets()->set_by_destination(options.address.value_or("source") != "source");
    filter::Sieve& sieve = make(header);
    for (ByteView packet = packets.next(); !packet.empty(); packet = packets.next())
      sieve.add(packet);
  });
}

void filter_text(InputStream& input, const StreamOptions& options, const MakeSieve& make) {
  if (options.address) {
    fail(ErrorKind::kInput, "--address applies to a capture, and ", input.name(), " is text");
  }
  filter::Sieve* sieve = nullptr;
  Bytes record;
  import_table(
      input, {options.format.value_or(""), options.keywords, true},
      {[&](const v1::TableLayout& schema) {
         v1::FilterHeader header;
         *header.mutable_text() = schema;
         if (!options.keywords) header.mutable_text()->clear_key_column();
         if (header.ByteSizeLong() > kMiB) fail(ErrorKind::kInput, "its column names pass 1 MiB");
         sieve = &make(header);
       },
       [&](std::string_view /*key*/, std::span<const std::string> cells, uint64_t /*line*/) {
         record.clear();
         for (const std::string& cell : cells) table::append_cell(record, cell);
         sieve->add(record);
       }});
}

}  // namespace

filter::Sieve::Counts filter_stream(File& selector, File input, const StreamOptions& options,
                                    File& output, std::ostream& notices) {
  const v1::FilterSelector selected = filter::read_selector(selector);
  const uint64_t capacity = options.capacity.value_or(kMiB);
  std::unique_ptr<filter::Sieve> sieve;
  const MakeSieve make = [&](const v1::FilterHeader& header) -> filter::Sieve& {
    sieve = std::make_unique<filter::Sieve>(selected, header, capacity, output);
    return *sieve;
  };
  InputStream stream(std::move(input), true);
  const bool is_capture =
      options.format ? options.format == "pcap" : PcapReader::recognizes(stream);
  if (!is_capture) stream.take_as_text(options.encoding, notices);
  (is_capture ? filter_packets : filter_text)(stream, options, make);

  const filter::Sieve::Counts counts = sieve->finish();
  if (counts.keyless > 0) {
    notices << concat(counts.keyless, " of ", counts.records,
                      is_capture ? " packets are not IPv4" : " records have no word",
                      ", and cannot match\n");
  }
  if (const uint64_t usual =
          counts.most_in_a_buffer / static_cast<uint64_t>(selected.buckets_size());
      usual > capacity) {
    notices << concat(
        "a bucket holds ", format_size(usual),
        " on average, so the buffer has probably overflowed; raise --capacity, or use "
        "more buckets\n");
  }
  return counts;
}

}  // namespace blindfetch
