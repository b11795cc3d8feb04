// The parsers of files: databases, inputs, the filter's files, and the small ones of the programs.
#include <sys/mman.h>
#include <zlib.h>

#include <CLI/CLI.hpp>

#include "base/address.h"
#include "cli/common/config_flag.h"
#include "client/core/tree_head.h"
#include "filter/files.h"
#include "filter/matches.h"
#include "filter/selector.h"
#include "filter/stream_filter.h"
#include "host/storage/file_format.h"
#include "layouts/registry.h"
#include "planner/lookup_price.h"
#include "proto/base64.h"
#include "rpc/credentials.h"
#include "schemes/api/cost_model.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

const std::string kHash(40, 'A');

File file_of(std::string_view bytes = {}) {
  File file(memfd_create("fuzz", MFD_CLOEXEC), "input");
  file.write_at(0, bytes_of(bytes));
  return file;
}

std::string contents_of(const File& file) {
  std::string bytes(file.size(), 0);
  file.read_at(0, writable_bytes_of(bytes));
  return bytes;
}

void read_some_keys(const Database& database) {
  for (const std::string& key :
       std::vector<std::string>{"0", "1", "a", "key1", kHash, std::string(64, '0')}) {
    succeeds([&] { read_key(database, key); });
    succeeds([&] { read_key(database, key, {.are_prefixes = true}); });
  }
}

// The manifest's length in 2 bytes, the manifest and the data, given the checksums that would
// otherwise turn every change away.
std::string with_checksums(std::string_view input) {
  if (input.size() < 2) return "";
  const std::string_view manifest = input.substr(2, load_le<uint16_t>(bytes_of(input).data()));
  const ByteView data = bytes_of(input).subspan(2 + manifest.size());
  const file_format::Header header{data.size(), manifest.size(),
                                   file_format::checksum(bytes_of(manifest))};
  Bytes file = header.encode();
  append(file, data);
  file.resize(header.checksum_offset(0));
  for (uint64_t block = 0; block < header.blocks(); ++block) {
    append_le(file,
              file_format::checksum(ByteView(file).subspan(file_format::Header::block_offset(block),
                                                           file_format::kBlockBytes),
                                    block));
  }
  append(file, bytes_of(manifest));
  return std::string(text_of(file));
}

FuzzTarget database_target() {
  FuzzTarget target;
  for (const SharedDatabase& database :
       {build("t.csv", numbered_csv(9)), build("t.csv", "k,p\na,x\nb,y\n", {.partition = "p"}),
        build("t.csv", "k\na b\n", {.keywords = "k"}), build("t.jsonl", "{\"k\": \"a\"}\n"),
        build_array("abcdef", 2), build("h.txt", kHash + ":7\n"),
        build("t.csv", numbered_csv(9), {.batch = 2}), build_files({{"a", "x"}, {"b", "yy"}}),
        build_log(numbered_leaves(9)), build("t.csv", "k,v\n0,5\n1,1\n", {.range = "k,v"}),
        build("t.csv", numbered_csv(9), {.slot_size = 80, .sorted = true, .page = 1}),
        build("t.csv", "k,v\na key1,x\n", {.keywords = "k", .show = {"v"}}),
        build("t.csv", "k,v\na," + std::string(20000, 'x'), {.price = lookup_price})}) {
    const std::string manifest = database->manifest().SerializeAsString();
    const std::string whole = contents_of(database->file());
    Bytes length;
    append_le(length, static_cast<uint16_t>(manifest.size()));
    target.seeds.push_back(
        concat(text_of(length), manifest,
               whole.substr(file_format::kBlockBytes, data_bytes(database->manifest()))));
  }
  target.seeds.push_back(with_checksums(target.seeds[0]));
  target.run = [](std::string_view input) {
    const Database database(file_of(file_format::starts_with_magic(bytes_of(input))
                                        ? std::string(input)
                                        : with_checksums(input)));
    read_some_keys(database);
    for (const auto& [value, partition] : database.partitions()) read_some_keys(*partition);
    for (const auto& bucket : database.buckets()) bucket->slots().all();
    database.verify();
  };
  return target;
}

std::string gzipped(const std::string& text) {
  const Folder folder;
  gzFile file = gzopen((folder / "gz").c_str(), "w");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(folder / "gz");
}

// The first byte picks the options.
FuzzTarget import_target(const std::vector<BuildOptions>& choices,
                         const std::vector<std::string>& texts) {
  FuzzTarget target;
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    for (const std::string& text : texts) target.seeds.push_back(static_cast<char>(choice) + text);
  }
  target.seeds.push_back('\0' + gzipped(texts[0]));
  target.run = [choices](std::string_view input) {
    if (input.empty()) return;
    File built = file_of();
    std::ostringstream notices;
    build_database({"input", file_of(input.substr(1))},
                   choices[bytes_of(input)[0] % choices.size()], {built}, notices);
    const bool is_whole = succeeds([&] {
      const Database database(std::move(built));
      open_layout(database.manifest())->set_catalog(database.catalog().all());
      database.verify();
      read_some_keys(database);
    });
    require(is_whole, "what was built is whole");
  };
  return target;
}

FuzzTarget table_target() {
  return import_target(
      {{},
       {.format = "csv", .key = "k"},
       {.format = "jsonl"},
       {.format = "list", .key_format = "phone"},
       {.format = "tsv", .key_format = "caseless"},
       {.key_format = "hex", .on_duplicate = table::OnDuplicate::kLast},
       {.keywords = "v"},
       {.partition = "v"},
       {.batch = 4},
       {.encoding = "windows-1252"},
       {.key_format = "domain"},
       {.key = "k,v"},
       {.range = "k,v"},
       {.range = "k"},
       {.sorted = true, .page = 1},
       {.keywords = "v", .show = {"k"}}},
      {"k,v\na,\"x \"\"y\"\"\r\nz\"\nb,2\n", "sep=;\nTitle\n\nk;v\r1;\xE9\r",
       "k,v\n10.0.0.0,10.0.0.9\n::1,\n-3,7\n", "k\n192.0.2.0/24\n2024-02-29\n",
       "k\tv\n0A:ff\te\xCC\x81\n", "+1 (555) 010\n007\n",
       "{\"k\": 1.5, \"v\": [\"\\u00e9\", {\"a\": null}]}\n{\"v\": \"w\", \"k\": \"a\"}\n",
       std::string("\xFF\xFEk\0,\0v\0\n\0a\0,\0b\0", 16)});
}

FuzzTarget log_target() {
  return import_target(
      {{.layout = "ct-log"}},
      {R"({"entries": [{"leaf_input": "AAAB", "extra_data": ""}, {"leaf_input": "AAAC"}]})",
       R"([{"leaf_input": "AA=="}] {"leaf_input": "AQ=="})", base64_lines(numbered_leaves(5))});
}

struct Filtering {
  Filtering() {
    const std::vector<std::string> keys{"192.0.2.1", "word"};
    File selector_file = file_of();
    File key_file = file_of();
    filter::make_selector(keys, 1, selector_file, key_file);
    selector = contents_of(selector_file);
    key = contents_of(key_file);
  }

  static std::string run(std::string_view selector, std::string_view stream) {
    File selector_file = file_of(selector);
    File output = file_of();
    std::ostringstream notices;
    filter_stream(selector_file, file_of(stream), {.capacity = 4096}, output, notices);
    return contents_of(output);
  }

  static void open(std::string_view key, std::string_view buffer) {
    File key_file = file_of(key);
    File buffer_file = file_of(buffer);
    filter::open_buffers(key_file, buffer_file);
  }

  std::string selector;
  std::string key;
};

// One IPv4 packet from 192.0.2.1, after `link_header`.
std::string capture(uint32_t link_type, const std::string& link_header) {
  const Bytes ip = from_hex("450000140000000040110000c0000201c0000202").value_or(Bytes());
  const auto size = static_cast<uint32_t>(link_header.size() + ip.size());
  const std::array<uint32_t, 10> start{0xA1B2C3D4, 0x40002, 0, 0,    65535,
                                       link_type,  1,       2, size, size};
  return concat(text_of(bytes_of(start)), link_header, text_of(ip));
}

FuzzTarget stream_target() {
  const std::string ipv4("\x08\x00", 2);
  return {{capture(1, std::string(12, 'm') + ipv4),
           capture(1, std::string(12, 'm') + std::string("\x81\0\0\1", 4) + ipv4), capture(101, ""),
           capture(113, std::string(14, 0) + ipv4), "k,v\nword,192.0.2.1\n",
           "{\"a\": [\"word\", 1]}\n"},
          [files = Filtering()](std::string_view input) {
            const std::string buffer = Filtering::run(files.selector, input);
            require(succeeds([&] { Filtering::open(files.key, buffer); }),
                    "a filter's output opens");
          }};
}

// The input is a byte that picks the file, an offset in 4, and what to write there. Each message is
// then given its checksum again.
FuzzTarget filter_files_target() {
  const Filtering made;
  const std::array<std::string, 3> honest{made.selector, made.key,
                                          Filtering::run(made.selector, "word\nother\n")};
  FuzzTarget target;
  for (const char file : {'\0', '\1', '\2'})
    target.seeds.push_back(file + std::string("\x28\0\0\0x", 5));
  target.run = [honest](std::string_view input) {
    if (input.size() < 5) return;
    std::array files = honest;
    const size_t which = bytes_of(input)[0] % files.size();
    std::string& file = files.at(which);
    file.replace(load_le<uint32_t>(&bytes_of(input)[1]) % file.size(), input.size() - 5,
                 input.substr(5));
    for (size_t at = file.find('\n') + 1; file.size() - at >= 16;) {
      const auto size = load_le<uint64_t>(&bytes_of(file)[at]);
      if (size > file.size() - at - 16) break;
      file.replace(at + 8 + size, 8,
                   text_of(sha256({bytes_of(file).subspan(at + 8, size)})).substr(0, 8));
      at += size + 16;
    }
    if (which == 0) files[2] = Filtering::run(file, "word\n");
    Filtering::open(files[1], files[2]);
  };
  return target;
}

FuzzTarget settings_target() {
  const std::string root = to_base64(Digest{});
  return {{"16 KiB", "20Mbit/s", "[::1]:80", "0123456789abcdef # one\n",
           "name = \"a\"\n[get]\nflag = true\nKEY = [1, 2]\n",
           concat(R"({"tree_size": 1, "timestamp": 2, "sha256_root_hash": ")", root,
                  R"(", "tree_head_signature": "BAMAAQA="})")},
          [](std::string_view input) {
            succeeds([&] { parse_size(input, "size"); });
            succeeds([&] { parse_rate(input, "rate"); });
            succeeds([&] { Address::parse(input); });
            succeeds([&] { TreeHead::given(input, input); });
            succeeds([&] { TreeHead::signed_by(input, input); });
            const std::string shown = printable(input);
            require(is_utf8(shown) && shown.find_first_of("\x1B\n\r") == std::string::npos,
                    "printable text is inert");
            const File file = file_of(input);
            const std::string path = concat("/proc/self/fd/", file.descriptor());
            succeeds([&] { read_tokens(path); });
            CLI::App app;
            CLI::App* command = app.add_subcommand("get");
            command->add_option("--name");
            command->add_flag("--flag");
            command->add_option("KEY")->expected(0, -1);
            add_config_flags(app);
            app.parse("get --config " + path);
          }};
}

}  // namespace

FuzzTargets file_targets() {
  const auto hashes = [] {
    return import_target(
        {{.layout = "hashes"}, {.layout = "hashes", .batch = 4}},
        {kHash + ":12\r\n" + std::string(40, 'b') + ":1\r\n", std::string(32, 'c') + ":3"});
  };
  return {{"database", database_target},    {"import_table", table_target},
          {"import_hashes", hashes},        {"import_log", log_target},
          {"filter_stream", stream_target}, {"filter_files", filter_files_target},
          {"settings", settings_target}};
}

}  // namespace blindfetch::testing
