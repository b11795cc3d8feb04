// What a server says of one database in public: its description and its catalogs.
#pragma once

#include <string>

#include "client/core/download_cache.h"
#include "client/core/parties.h"
#include "client/core/publisher.h"
#include "client/core/service_calls.h"
#include "client/core/version_tries.h"

namespace blindfetch {

// The database that the user wants, or one of its partitions.
struct Target {
  // Returns the request that asks for it. The server may describe other databases too.
  v1::DescribeRequest request() const;

  // Returns it out of a description. Throws kNotFound, naming what there is, if it is not there.
  const v1::Database& find(const v1::DescribeResponse& description) const;

  // Throws as that does unless the description of a database is of the partition that is wanted.
  void require_partition(const v1::Database& database) const;

  std::string name;  // may be empty where the server has only one
  std::optional<std::string> partition;
  uint64_t most_catalog_bytes = UINT64_MAX;  // to download
  DownloadCache* cache = nullptr;            // where its catalog may be already
  bool lists_partitions = false;             // in place of fetching catalogs
  const PublisherTrust* publisher = nullptr;
};

// A base or a delta, as one server has described it. A database with no delta is all base.
struct DescribedPart {
  v1::Database database;
  Bytes catalog;  // not yet checked against the manifest's hash
  bool is_catalog_cached = false;
};

// What one server has said of itself and of the target database.
struct Described {
  v1::DescribeResponse server;  // without its databases
  v1::Database database;
  std::vector<DescribedPart> parts;  // the base, and then any delta
};

// Asks one party for a description, and then for the catalogs unless the cache has them. If the
// database is replaced between the two, it starts again.
class DescriptionFetch {
 public:
  // `target` must outlive it.
  DescriptionFetch(Parties& parties, size_t party, const Target& target)
      : parties_(parties), party_(party), target_(target) {}

  // Returns true once `described` has the server and the database. Throws if the call fails, or the
  // server has no such database.
  bool advance_description();

  // Returns the versions that the party has, from its current one back. It must have described.
  std::vector<std::string> versions() const;

  // Has the party describe one of those, unless it has already.
  void choose(const std::string& version);

  // Returns true once `described` is whole. Throws if a call fails, or a manifest is invalid or not
  // the publisher's. Where it is signed that there is no such partition, the whole is described
  // without its catalogs, since that word may yet be too old.
  bool advance();

  Described described;

 private:
  void take_parts();
  bool advance_catalog(DescribedPart& part);

  Parties& parties_;
  size_t party_;
  const Target& target_;
  std::string version_;  // empty for the current one
  std::shared_ptr<DescribeCall> describe_;
  std::shared_ptr<CatalogCall> catalog_;
  bool has_description_ = false;
  size_t whole_parts_ = 0;
  VersionTries tries_;
};

}  // namespace blindfetch
