#include "cli/client/filter_commands.h"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <iomanip>
#include <iostream>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/text.h"
#include "cli/client/print_answer.h"
#include "cli/client/user_input.h"
#include "filter/matches.h"
#include "filter/records.h"
#include "filter/selector.h"
#include "proto/base64.h"

namespace blindfetch {
namespace {

std::string capture_of(const filter::Matches& matches) {
  constexpr int kMostPacketBytes = 262144;
  const std::shared_ptr<pcap_t> kind(
      pcap_open_dead_with_tstamp_precision(matches.header.packets().link_type(), kMostPacketBytes,
                                           PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  char* data = nullptr;
  size_t size = 0;
  FILE* memory = open_memstream(&data, &size);
  if (memory == nullptr) throw std::bad_alloc();
  pcap_dumper_t* dumper = pcap_dump_fopen(kind.get(), memory);
  if (dumper == nullptr) fail(ErrorKind::kVerification, "the buffer has an unknown link type");
  for (const auto& [number, record] : matches.records) {
    const auto start = load_le<filter::PacketStart>(record.data());
    const ByteView bytes = ByteView(record).subspan(sizeof start);
    const pcap_pkthdr header{
        {start.seconds, start.nanoseconds}, static_cast<uint32_t>(bytes.size()), start.length};
    pcap_dump(reinterpret_cast<uint8_t*>(dumper), &header, bytes.data());
  }
  pcap_dump_close(dumper);
  const std::unique_ptr<char, void (*)(void*)> owner(data, std::free);
  return {data, size};
}

std::string packet_json(ByteView record) {
  const auto start = load_le<filter::PacketStart>(record.data());
  return concat(R"({"time": ")", start.seconds, '.', std::setfill('0'), std::setw(9),
                start.nanoseconds, R"(", "length": )", start.length, R"(, "base64": ")",
                to_base64(record.subspan(sizeof start)), "\"}\n");
}

template <class Cells>
std::string csv_line(const Cells& cells) {
  std::vector<std::string> quoted(cells.begin(), cells.end());
  for (std::string& cell : quoted) {
    if (cell.find_first_of(",\"\r\n") != std::string::npos)
      cell = concat(std::quoted(cell, '"', '"'));
  }
  return join(quoted, ",") + '\n';
}

// In the form that the stream had, or as JSON.
void write_stream(const filter::Matches& matches, bool json, const Write& write) {
  if (matches.header.has_packets() && !json) {
    write(capture_of(matches));
    return;
  }
  v1::Manifest manifest;
  manifest.set_layout(std::string(table::kName));
  *manifest.mutable_table() = matches.header.text();
  const auto& columns = manifest.table().columns();
  json = json || manifest.table().record_format() == table::kJson;
  const bool is_list = columns.size() == 1 && columns[0] == "key";
  if (!json && !is_list) write(csv_line(columns));
  for (const auto& [number, record] : matches.records) {
    if (matches.header.has_packets()) {
      write(packet_json(record));
    } else if (json) {
      write(printable_json(record_json(manifest, table::read_cells(record))) + '\n');
    } else {
      write(is_list ? table::read_cells(record)[0] + '\n' : csv_line(table::read_cells(record)));
    }
  }
}

void write_matches(const filter::Matches& matches, const FilterArguments& arguments) {
  const Write print = [](std::string_view text) { std::cout << text; };
  if (arguments.output && *arguments.output != "-") {
    OutputFile output(*arguments.output);
    write_stream(matches, arguments.json,
                 [&](std::string_view text) { output.file().write(bytes_of(text)); });
    output.publish();
  } else if (isatty(STDOUT_FILENO) != 1) {
    write_stream(matches, arguments.json, print);
  } else if (matches.header.has_packets() && !arguments.json) {
    fail(ErrorKind::kInput, matches.records.size(),
         " packets match, and a capture is not for a terminal; give -o FILE or --json");
  } else {
    write_stream(matches, arguments.json, [&](std::string_view text) {
      write_escaped(ByteSource::viewing(bytes_of(text)), print);
    });
  }
}

}  // namespace

int filter_new_command(FilterArguments arguments) {
  if (arguments.keys_from) read_keys(*arguments.keys_from, arguments.encoding, arguments.keys);
  if (arguments.keys.empty()) {
    fail(ErrorKind::kInput,
         "no key was given; write `blindfetch filter new KEY...` or use --keys-from");
  }
  if (arguments.output == "-") fail(ErrorKind::kInput, "-o must name a file");
  require_replaceable(arguments.output.value_or(""), FileKind::kSelector);
  const std::string& path = arguments.key_file;
  File key_file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), path);
  if (key_file.descriptor() < 0) {
    fail(ErrorKind::kInput, "cannot create ", path, ": ",
         errno == EEXIST ? "it exists, and earlier buffers may need it; choose another --key-file"
                         : system_message(errno));
  }
  try {
    require_distinct(arguments.output.value_or(""), path);
    OutputFile selector(arguments.output.value_or(""));
    filter::make_selector(arguments.keys, arguments.buckets, selector.file(), key_file,
                          arguments.max_keys);
    if (fsync(key_file.descriptor()) != 0) {
      fail(ErrorKind::kUnavailable, "cannot write ", path, ": ", system_message(errno));
    }
    selector.publish();
  } catch (const std::exception&) {
    unlink(path.c_str());
    throw;
  }
  std::cout << "a selector of " << arguments.buckets << " buckets is in "
            << printable(arguments.output.value_or("")) << "; keep " << printable(path)
            << " to yourself\n";
  return 0;
}

int filter_open_command(const FilterArguments& arguments) {
  if (arguments.output != "-") require_replaceable(arguments.output.value_or(""), FileKind::kOther);
  File key_file = File::open(arguments.key_file);
  File buffers = File::open(arguments.buffer);
  const filter::Matches matches = filter::open_buffers(key_file, buffers);
  const bool whole = matches.overflowed == 0 && !matches.truncated;
  if (whole || arguments.partial) write_matches(matches, arguments);
  if (matches.passed_over > 0) {
    std::cerr << "blindfetch: the filter could not read " << matches.passed_over
              << " of the stream's records\n";
  }
  if (whole && matches.ended_early) {
    fail(ErrorKind::kInput,
         "the filter stopped before the end of its stream, so these are only the "
         "matches up to there");
  }
  if (whole) return matches.records.empty() ? kExitAbsent : 0;
  const std::string rest =
      concat(arguments.partial ? "these are only the " : "--partial gives the ",
             matches.records.size(), " matches that are left");
  if (matches.truncated) fail(ErrorKind::kVerification, buffers.name(), " is truncated; ", rest);
  fail(ErrorKind::kInput, matches.overflowed, " of the ", matches.buffers, " buffers in ",
       buffers.name(), " overflowed, and asking for them again shows that much matched; ", rest);
}

}  // namespace blindfetch
