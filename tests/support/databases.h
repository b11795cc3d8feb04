// Databases built from text, and read without any scheme.
#pragma once

#include <memory>

#include "host/database.h"
#include "server/import/build.h"

namespace blindfetch::testing {

using SharedDatabase = std::shared_ptr<const Database>;

// As if `contents` were in a file called `name`.
SharedDatabase build(const std::string& name, std::string_view contents,
                     const BuildOptions& options = {});
SharedDatabase build_array(std::string_view records, uint64_t record_size);

// What the layout finds in the slots themselves.
Answer read_key(const Database& database, std::string_view key);

// "key,value", then the rows "key0,value0", "key1,value1" and so on.
std::string numbered_csv(size_t rows);

}  // namespace blindfetch::testing
