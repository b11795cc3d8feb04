// Reads files as a build does, and keeps what reaches the sink.
#pragma once

#include "ingest/records.h"
#include "layouts/keys/key_format.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {

using Rows = std::vector<std::vector<std::string>>;
using Names = std::vector<std::string>;

struct ReadInputs {
  Names columns() const { return {schema.columns().begin(), schema.columns().end()}; }
  Names key_parts() const { return {schema.key_parts().begin(), schema.key_parts().end()}; }

  v1::TableLayout schema;
  std::string implied;
  Names keys;
  Rows rows;
  Names places;
  std::string notices;
};

// Keys are checked only under the key format "phone".
inline ReadInputs read_path(const std::string& path, const BuildOptions& options = {}) {
  ReadInputs read;
  File output = File::temporary();
  const Destination destination{output};
  std::ostringstream notices;
  BuildJob job(Input::open(path), options, destination, notices);
  size_t starts = 0;
  read_records(job, {[&](const v1::TableLayout& schema) {
                       read.schema = schema;
                       ++starts;
                     },
                     [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                       if (options.key_format == "phone") find_key_format("phone")->require(key);
                       read.keys.emplace_back(key);
                       read.rows.emplace_back(cells.begin(), cells.end());
                       read.places.push_back(name_line(job, line));
                     },
                     [&](std::string_view name) {
                       EXPECT_EQ(starts, 0);
                       read.implied = name;
                     }});
  EXPECT_EQ(starts, 1);
  read.notices = notices.str();
  return read;
}

inline ReadInputs read_as(const std::string& name, std::string_view text,
                          const BuildOptions& options = {}) {
  const Folder folder;
  return read_path(folder.write(name, text), options);
}

inline void expect_refusal(const std::string& name, std::string_view text, const std::string& cause,
                           const BuildOptions& options = {}) {
  EXPECT_THAT([&] { read_as(name, text, options); }, fails(ErrorKind::kInput, cause)) << name;
}

}  // namespace blindfetch::testing
