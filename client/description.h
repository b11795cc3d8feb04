// What a server says of one database in public: its description and its catalog.
#pragma once

#include <string>

#include "client/connection.h"

namespace blindfetch {

// `name` may be empty where the server has only one.
const v1::Database& find_database(const v1::DescribeResponse& description, const std::string& name);

struct Described {
  v1::Database database;
  Bytes catalog;  // not yet checked against the manifest's hash
};

// Asks afresh when the database has been replaced, but at most three times in all.
class Describer {
 public:
  Describer(Connection& server, std::string name) : server_(server), name_(std::move(name)) {}

  bool may_ask_again() const { return asked_ < 3; }
  Described describe();

 private:
  Bytes fetch_catalog(const v1::Database& database);

  Connection& server_;
  std::string name_;
  size_t asked_ = 0;
};

}  // namespace blindfetch
