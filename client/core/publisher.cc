#include "client/core/publisher.h"

#include "layouts/signing/head.h"
#include "layouts/signing/partition_tree.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

void require_manifest(const v1::Manifest& manifest, const std::string& hash,
                      const v1::SignedHead& head) {
  if (signing::hash_of(manifest) == hash && manifest.signing().public_key() == head.public_key()) {
    return;
  }
  signing::refuse(has_unknown_fields(manifest)
                      ? "it is not the version that was signed, or needs a later release to read"
                      : "it is not the version that was signed");
}

}  // namespace

void require_signed(const v1::Database& database, const v1::DescribeRequest& request,
                    const PublisherTrust& trust) {
  if (trust.keys.empty()) return;
  signing::require_trusted(database.head(), trust.keys, database.name(), trust.now());
  const v1::Head& head = database.head().head();
  if (head.delta_hash().empty() == database.has_base()) {
    signing::refuse(database.has_base() ? "it has a delta that was not signed"
                                        : "the server leaves out its delta");
  }
  std::optional<std::string> partition;
  if (request.has_partition() && head.partition_links() > 0) {
    partition = signing::proven_partition(database.partition_proof(), head, request.partition());
  }
  if (partition.has_value() != database.has_partition()) {
    signing::refuse(partition ? "the server leaves out the partition"
                              : "the server describes a partition that was not signed");
  }
  if (database.has_base())
    require_manifest(database.manifest(), head.delta_hash(), database.head());
  require_manifest(database.has_base() ? database.base().manifest() : database.manifest(),
                   partition.value_or(head.base_hash()), database.head());
  if (request.with_partitions() && head.partition_links() > 0 &&
      (!database.has_partitions() ||
       signing::hash_of(database.partitions()) != head.partition_list_hash())) {
    signing::refuse("its list of partitions is not the one that was signed");
  }
}

}  // namespace blindfetch
