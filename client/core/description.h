// What a server says of one database in public: its description and its catalog.
#pragma once

#include <string>

#include "client/core/connection.h"

namespace blindfetch {

// A database, or one of its partitions.
struct Target {
  v1::DescribeRequest request() const;
  // The server may describe other databases too.
  v1::DescribeResponse describe(Connection& server) const;
  const v1::Database& find(const v1::DescribeResponse& description) const;

  std::string name;  // may be empty where the server has only one
  std::optional<std::string> partition;
  uint64_t most_catalog_bytes = UINT64_MAX;
};

struct Described {
  v1::DescribeResponse server;  // without its databases
  v1::Database database;
  Bytes catalog;  // not yet checked against the manifest's hash
};

// Asks afresh, twice at most, if the database is replaced before its catalog has come.
Described describe_database(Connection& server, const Target& target);

}  // namespace blindfetch
