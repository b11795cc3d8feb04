// Databases built from text, and read without any scheme.
#pragma once

#include <iostream>
#include <map>
#include <memory>

#include "host/storage/snapshot.h"
#include "ingest/build.h"

namespace blindfetch::testing {

using SharedDatabase = std::shared_ptr<const Database>;

SharedDatabase build_path(const std::filesystem::path& path, const BuildOptions& options = {},
                          std::ostream& notices = std::cerr);
// From a folder with these names and contents.
SharedDatabase build_files(const std::map<std::string, std::string>& files,
                           const BuildOptions& options = {});
// As if `contents` were in a file called `name`.
SharedDatabase build(const std::string& name, std::string_view contents,
                     const BuildOptions& options = {});
SharedDatabase build_array(std::string_view records, uint64_t record_size);

// The version after `update --delta`, with the upserts as if in a file called `name`.
Snapshot with_changes(const Snapshot& earlier, const std::string& name, std::string_view upserts,
                      std::string_view deletes = "", const BuildOptions& options = {});
SharedDatabase compacted(const Snapshot& earlier, const BuildOptions& options = {});

// An Answer that holds its own bytes.
struct KeptAnswer {
  bool found = false;
  std::vector<Record> records;
  Bytes bytes;
  std::optional<merkle::Proof> proof;
  uint64_t too_many = 0;
  std::string unfit;
  std::optional<bool> has_more;
  std::string last_key;
};

KeptAnswer kept(const Answer& answer);

// What the layout finds in the slots themselves.
KeptAnswer read_key(const Database& database, std::string_view key, const KeyOptions& options = {});

// Words of a small vocabulary, which compress as text does.
std::string prose(size_t bytes, uint64_t seed);

// Only the sizes of a database, with one slot a look-up.
v1::Manifest shaped(uint64_t slot_count, uint64_t slot_size);

// "key,value", then the rows "key0,value0", "key1,value1" and so on.
std::string numbered_csv(size_t rows);

}  // namespace blindfetch::testing
