#include "layouts/signing/partition_tree.h"

#include <algorithm>

#include "layouts/signing/head.h"
#include "proto/canonical.h"

namespace blindfetch::signing {
namespace {

std::vector<v1::PartitionLink> links_of(const std::map<std::string, std::string>& hashes) {
  std::vector<v1::PartitionLink> links(1);
  for (const auto& [value, hash] : hashes) {
    links.back().set_next(value);
    links.emplace_back().set_value(value);
    links.back().set_manifest_hash(hash);
  }
  return links;
}

Digest leaf_of(const v1::PartitionLink& link) {
  return merkle::leaf_hash(canonical_encoding(link));
}

merkle::Tree tree_of(const std::vector<v1::PartitionLink>& links) {
  std::vector<Digest> leaves(links.size());
  std::ranges::transform(links, leaves.begin(), leaf_of);
  return merkle::Tree(std::move(leaves));
}

// Whether the value is the link's own, or lies between that and the next.
bool covers(const v1::PartitionLink& link, const std::string& value) {
  return (!link.has_value() || link.value() <= value) && (!link.has_next() || value < link.next());
}

bool is_in_tree(const v1::PartitionProof& proof, const v1::Head& head) {
  merkle::Proof path{proof.index(), head.partition_links(), leaf_of(proof.link())};
  for (const std::string& node : proof.path()) {
    if (node.size() != sizeof(Digest)) return false;
    std::ranges::copy(bytes_of(node), path.path.emplace_back().begin());
  }
  const std::optional<Digest> root = merkle::root_of(path);
  return root && text_of(*root) == head.partition_root();
}

}  // namespace

PartitionTree::PartitionTree(const std::map<std::string, std::string>& manifest_hashes)
    : links_(links_of(manifest_hashes)), tree_(tree_of(links_)) {}

void PartitionTree::describe(v1::Head& head) const {
  head.set_partition_root(std::string(text_of(tree_.root())));
  head.set_partition_links(links_.size());
}

v1::PartitionProof PartitionTree::prove(const std::string& value) const {
  const auto link = std::ranges::partition_point(
      links_, [&](const v1::PartitionLink& one) { return one.has_next() && one.next() <= value; });
  v1::PartitionProof proof;
  *proof.mutable_link() = *link;
  proof.set_index(static_cast<uint64_t>(link - links_.begin()));
  for (size_t level = 0; level < merkle::depth_of(links_.size()); ++level) {
    if (!merkle::has_sibling(proof.index(), links_.size(), level)) continue;
    proof.add_path(std::string(text_of(tree_.sibling(proof.index(), level))));
  }
  return proof;
}

std::optional<std::string> proven_partition(const v1::PartitionProof& proof, const v1::Head& head,
                                            const std::string& value) {
  const v1::PartitionLink& link = proof.link();
  if (!covers(link, value) || !is_in_tree(proof, head)) {
    refuse("the server does not prove what it says of the partition");
  }
  if (!link.has_value() || link.value() != value) return std::nullopt;
  return link.manifest_hash();
}

}  // namespace blindfetch::signing
