// The versions of one database that a server has: the current one, and the earlier ones that it
// keeps for other parties, for replicas and for look-ups that have begun.
#pragma once

#include "host/storage/snapshot.h"
#include "server/served_file.h"

namespace blindfetch {

// One version, prepared.
struct ServedVersion {
  const ServedFile& top() const { return delta ? *delta : *base; }

  Snapshot snapshot() const;

  // Returns its description, or that of the partition which the request names if it has that.
  v1::Database describe(const v1::DescribeRequest& request) const;

  std::shared_ptr<const ServedFile> base;
  std::shared_ptr<const ServedFile> delta;  // null if there is none
  v1::Manifest manifest;                    // as Snapshot::manifest gives it
  v1::PartitionList partitions;
  std::optional<v1::SignedHead> head;
  std::optional<signing::PartitionTree> partition_tree;
  std::chrono::system_clock::time_point published;
};

// How long a version is kept once it has been replaced.
struct Retention {
  // A client that is between two streams opens the next within this time.
  static constexpr std::chrono::seconds kIdleTime{5};
  // Of the versions that have no stream, those used last. Under `lwe` even a small delta has 16
  // MiB.
  static constexpr size_t kMostIdle = 3;

  std::chrono::milliseconds always{};
  std::chrono::milliseconds while_used{};  // and at most this long, until it has been idle
  size_t most_versions = 1024;             // with the current one
};

// A value, whose copies share the versions. A history is never empty once it has been added to.
class VersionHistory {
 public:
  using Clock = ServedFile::Clock;

  // A file, and the database or partition in it that has some version.
  struct Found {
    std::shared_ptr<const ServedFile> file;
    const ServedDatabase* database = nullptr;
  };

  // Makes a version the current one. An earlier one with the same hash is forgotten.
  void add(std::shared_ptr<const ServedVersion> version, Clock::time_point now);

  // Forgets the earlier versions that are past their time or number, and returns whether there were
  // any.
  bool forget_expired(const Retention& retention, Clock::time_point now);

  size_t size() const { return entries_.size(); }
  const ServedVersion& current() const { return *entries_[0].version; }

  // Returns the version with this hash, or else the current one.
  const ServedVersion& version_or_current(const std::string& hash) const;

  // Returns the hashes of all the versions, from the current one back.
  std::vector<std::string> hashes() const;

  // Returns what has this hash among the slots that a client can ask for, if anything does. Unless
  // it `accepts_replaced`, those are only the current delta's, or with none the current base's.
  Found find(const std::string& hash, bool accepts_replaced) const;

  // Returns every file that any of the versions has.
  std::set<std::shared_ptr<const ServedFile>> files() const;

 private:
  struct Entry {
    std::shared_ptr<const ServedVersion> version;
    Clock::time_point replaced = Clock::time_point::max();
  };

  std::vector<Entry> entries_;  // the newest first
};

}  // namespace blindfetch
