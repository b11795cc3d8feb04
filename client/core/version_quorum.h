// The version of a database that most of the parties serve.
#pragma once

#include "client/core/description.h"
#include "client/core/parties.h"

namespace blindfetch {

struct AgreedVersion {
  v1::Manifest manifest;
  Bytes catalog;
  std::vector<v1::Database> databases;  // as each party that is present described it
  v1::DescribeResponse server;          // one party's, without its databases
};

class VersionQuorum {
 public:
  // Parties that are to get shares must each have a number of their own.
  VersionQuorum(Parties& parties, Target target, size_t needed, bool needs_numbers);

  // Asks every party afresh, and leaves out those that fail, those on another version, and those
  // that say they are a party that is named earlier.
  AgreedVersion reach();

 private:
  std::optional<AgreedVersion> try_to_reach(bool is_last_try);
  void leave_out_repeats(const std::vector<v1::Database>& databases);

  Parties& parties_;
  size_t needed_;
  bool needs_numbers_;
  Target target_;
};

}  // namespace blindfetch
