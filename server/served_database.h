// One version of a database, or of a partition: its offers, and the servers that answer them.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "planner/offering.h"

namespace blindfetch {

struct ServedDatabase {
  // Makes the offers of the offering's schemes, and logs why any of them has none for batches. It
  // prepares nothing. Throws if no client of this release could read the database.
  ServedDatabase(const std::string& name, std::shared_ptr<const Database> served,
                 Offering offering);

  // Throws OverBudget, with the amounts, unless `required_bytes` fit in what other databases leave
  // of a budget.
  void require_room(uint64_t budget, uint64_t taken_by_others) const;

  // Prepares a server for each offer. `cache` starts the names of their files, or is empty.
  void prepare(Batcher& batcher, const std::filesystem::path& cache,
               const ReplacedFlag& is_replaced);

  // Returns the session of a stream under a listed offer. Throws kStale if it is not listed.
  std::unique_ptr<Session> open(const v1::Open& request) const;

  std::shared_ptr<const Database> database;
  v1::Database description;
  Offering offering;
  std::map<std::string, std::unique_ptr<SchemeServer>> servers;  // by their schemes' names
  std::map<std::string, std::unique_ptr<SchemeServer>> batch_servers;

  // Batches that were read from disk in every scan would be slower than the single look-ups that
  // they stand for, and a client cannot tell. So a database that has them must fit in memory.
  uint64_t batch_bytes = 0;
  uint64_t required_bytes = 0;  // with its other offers; zero if it has no batches
};

}  // namespace blindfetch
