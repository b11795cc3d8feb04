// What a server says of one database in public: its description and its catalog.
#pragma once

#include <string>

#include "client/core/download_cache.h"
#include "client/core/parties.h"
#include "client/core/service_calls.h"

namespace blindfetch {

// The database that the user wants, or one of its partitions.
struct Target {
  // Returns the request that asks for it. The server may describe other databases too.
  v1::DescribeRequest request() const;

  // Returns it out of a description. Throws kNotFound, naming what there is, if it is not there.
  const v1::Database& find(const v1::DescribeResponse& description) const;

  std::string name;  // may be empty where the server has only one
  std::optional<std::string> partition;
  uint64_t most_catalog_bytes = UINT64_MAX;  // to download
  DownloadCache* cache = nullptr;            // where its catalog may be already
};

// What one server has said of itself and of the target database.
struct Described {
  v1::DescribeResponse server;  // without its databases
  v1::Database database;
  Bytes catalog;  // not yet checked against the manifest's hash
  bool is_catalog_cached = false;
};

// Asks one party for a description, and then for the catalog unless the cache has it. If the
// database is replaced between the two, it starts again, twice at most.
class DescriptionFetch {
 public:
  // `target` must outlive it.
  DescriptionFetch(Parties& parties, size_t party, const Target& target)
      : parties_(parties), party_(party), target_(target) {}

  // Returns true once `described` is whole. Throws if a call fails, or the manifest is invalid.
  bool advance();

  Described described;

 private:
  bool take_description();

  Parties& parties_;
  size_t party_;
  const Target& target_;
  std::shared_ptr<DescribeCall> describe_;
  std::shared_ptr<CatalogCall> catalog_;
  int restarts_left_ = 2;
};

}  // namespace blindfetch
