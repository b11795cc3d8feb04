// A Merkle tree of a table's partitions, so that a head vouches for each one, and for there being
// no other, in a few hundred bytes.
#pragma once

#include <map>

#include "blindfetch/v1/head.pb.h"
#include "layouts/merkle.h"

namespace blindfetch::signing {

class PartitionTree {
 public:
  // Takes the hash of the manifest that stands for each partition, by its value.
  explicit PartitionTree(const std::map<std::string, std::string>& manifest_hashes);

  // Sets a head's `partition_root` and `partition_links`.
  void describe(v1::Head& head) const;

  // Returns the proof of what the tree has for a value, which may be nothing.
  v1::PartitionProof prove(const std::string& value) const;

 private:
  std::vector<v1::PartitionLink> links_;
  merkle::Tree tree_;
};

// Returns the hash of a partition's manifest, or nothing if there is no such partition. Throws
// kVerification if the proof shows neither under this head.
std::optional<std::string> proven_partition(const v1::PartitionProof& proof, const v1::Head& head,
                                            const std::string& value);

}  // namespace blindfetch::signing
