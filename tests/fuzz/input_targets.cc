// The readers of records: JSON, blocklists, comments, COPY's text, archives and SQLite.
#include <sqlite3.h>
#include <sys/mman.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ingest/records.h"
#include "layouts/table/reader.h"
#include "tests/fuzz/targets.h"
#include "tests/support/archives.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

// Checks that every record that reaches the sink is what its schema says.
void read_checked(std::string_view bytes, const BuildOptions& options) {
  File input(memfd_create("fuzz", MFD_CLOEXEC), "input");
  input.write_at(0, bytes_of(bytes));
  File output(memfd_create("fuzz", MFD_CLOEXEC), "output");
  const Destination destination{output};
  std::ostringstream notices;
  BuildJob job({"input", std::move(input)}, options, destination, notices);
  std::optional<v1::TableLayout> schema;
  uint64_t last_line = 0;
  const auto start = [&](const v1::TableLayout& found) {
    require(!schema, "the sink is started once");
    schema = found;
  };
  const auto add = [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
    require(schema && cells.size() == table::cell_count(*schema), "a record has every cell");
    require(is_utf8(key) && std::ranges::all_of(cells, is_utf8), "a record is text");
    require(line > 0 && line >= std::exchange(last_line, line), "records come in order");
    require(!schema || schema->record_format() != table::kJson || nlohmann::json::accept(cells[0]),
            "a JSON record is valid");
  };
  read_records(job, {start, add});
  require(schema.has_value(), "the sink is started");
}

// The first byte picks the options.
FuzzTarget reader_target(const std::vector<BuildOptions>& choices,
                         const std::vector<std::string>& files) {
  FuzzTarget target;
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    for (const std::string& file : files) target.seeds.push_back(static_cast<char>(choice) + file);
  }
  target.run = [choices](std::string_view input) {
    if (!input.empty()) read_checked(input.substr(1), choices[bytes_of(input)[0] % choices.size()]);
  };
  return target;
}

FuzzTarget json_input_target() {
  return reader_target({{}, {.format = "json"}, {.format = "map"}, {.key = "k,u.v"}, {.key = "k"}},
                       {"[\n {\"k\": 1.5, \"u\": {\"v\": \"a\\\"\"}}\n]", R"(["a", 2])",
                        R"({"a": [1], "b": null})", R"({"k": 1}{"k": 2})", R"({"d": [{"k": 1}]})"});
}

FuzzTarget blocklist_target() {
  return reader_target({{}, {.format = "hosts"}, {.format = "adblock"}, {.key_format = "domain"}},
                       {"# x\n::1 localhost\n0.0.0.0 a.example b.example #y\n",
                        "[Adblock]\n! x\n||a.example^$important\n@@||b.example^\n##.c\n"});
}

FuzzTarget commented_target() {
  return reader_target({{},
                        {.key = "k"},
                        {.key = "v", .key_format = "phone"},
                        {.columns = {"k", "v"}},
                        {.range = "k,v"},
                        {.format = "copy", .columns = {"k", "v"}}},
                       {"# a, b\n# k,v\n1,2\n#3,\"4\n\"\n# end\n", "1\t\\N\n\\x41\t\\101\\n\n\\.\n",
                        "-- x\n/* y */ INSERT INTO t VALUES (1);\n", "<?xml?><html>"});
}

FuzzTarget archive_target() {
  std::vector<std::string> files;
  for (const char* name : {"t.xz", "t.bz2", "t.zst", "t.zip", "t.tar", "t.tar.gz"}) {
    files.push_back(packed(name, {{"t.csv", "k,v\na,b\n"}}));
  }
  return reader_target({{}}, files);
}

FuzzTarget sqlite_target() {
  const Folder folder;
  sqlite3* connection = nullptr;
  sqlite3_open((folder / "t").c_str(), &connection);
  sqlite3_exec(connection,
               "PRAGMA page_size = 512; CREATE TABLE t(k, v);"
               "INSERT INTO t VALUES (1, 'a'), (0.5, x'00'), ('b', NULL)",
               nullptr, nullptr, nullptr);
  sqlite3_close(connection);
  return reader_target({{}, {.sql_table = "t"}}, {read_file(folder / "t")});
}

}  // namespace

FuzzTargets input_targets() {
  return {{"import_archive", archive_target},
          {"import_blocklist", blocklist_target},
          {"import_commented", commented_target},
          {"import_json", json_input_target},
          {"import_sqlite", sqlite_target}};
}

}  // namespace blindfetch::testing
