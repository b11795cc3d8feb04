// One version of a database: a file that holds it all, or a delta and the base under it.
#pragma once

#include "host/storage/database.h"
#include "layouts/signing/partition_tree.h"

namespace blindfetch {

struct Snapshot {
  // NOLINTNEXTLINE(misc-explicit-constructor): a database with no delta is a snapshot
  Snapshot(std::shared_ptr<const Database> base, std::shared_ptr<const Database> delta = nullptr)
      : base(std::move(base)), delta(std::move(delta)), head(top().head()) {}

  // Opens the version that a path holds, with any renewal of its head, even if a writer replaces it
  // meanwhile. Throws as Database's constructor does, and kVerification if the base is missing or
  // is another.
  static Snapshot open(const std::filesystem::path& path);

  // Does the same for the database that is, or was, at the path.
  static Snapshot with_base(const std::filesystem::path& path,
                            const std::shared_ptr<const Database>& top);

  // Returns the delta if there is one, and else the base. Its version is the snapshot's.
  const Database& top() const { return delta ? *delta : *base; }

  // Returns the base's manifest, with the version and the counts of the whole.
  v1::Manifest manifest() const {
    return delta ? with_delta(base->manifest(), delta->manifest()) : base->manifest();
  }

  // Returns the partitions that have records. Throws kVerification on damage.
  v1::PartitionList partitions() const;

  // Returns the tree of those for a signed table with a partition column, or else nothing.
  std::optional<signing::PartitionTree> partition_tree() const;

  std::shared_ptr<const Database> base;
  std::shared_ptr<const Database> delta;  // null if there is none
  std::optional<v1::SignedHead> head;
};

}  // namespace blindfetch
