#include "layouts/merkle.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "proto/base64.h"

namespace blindfetch::merkle {
namespace {

Digest node_hash(const Digest& left, const Digest& right) {
  return sha256({std::array<uint8_t, 1>{1}, left, right});
}

bool is_right_child(uint64_t index, size_t level) { return ((index >> level) & 1U) != 0; }

// With a gap at each level where there is no sibling.
std::vector<Digest> by_level(const Proof& proof) {
  std::vector<Digest> siblings(depth_of(proof.size));
  for (size_t level = 0, next = 0; level < siblings.size(); ++level) {
    if (has_sibling(proof.index, proof.size, level)) siblings[level] = proof.path.at(next++);
  }
  return siblings;
}

}  // namespace

Digest leaf_hash(ByteView leaf) { return sha256({std::array<uint8_t, 1>{0}, leaf}); }

std::optional<Digest> parse_hash(std::string_view text) {
  Digest hash{};
  std::string standard(trim_ascii(text));
  std::ranges::replace(standard, '-', '+');
  std::ranges::replace(standard, '_', '/');
  if (standard.size() == 43) standard += '=';
  const auto bytes =
      standard.size() == 2 * hash.size() ? from_hex(standard) : from_base64(standard);
  if (!bytes || bytes->size() != hash.size()) return std::nullopt;
  std::ranges::copy(*bytes, hash.begin());
  return hash;
}

size_t depth_of(uint64_t size) {
  return size == 0 ? 0 : static_cast<size_t>(std::bit_width(size - 1));
}

bool has_sibling(uint64_t index, uint64_t size, size_t level) {
  return ((index >> level) ^ 1U) << level < size;
}

std::optional<Digest> root_of(const Proof& proof) {
  if (proof.index >= proof.size) return std::nullopt;
  Digest node = proof.leaf;
  auto next = proof.path.begin();
  for (size_t level = 0; level < depth_of(proof.size); ++level) {
    if (!has_sibling(proof.index, proof.size, level)) continue;
    if (next == proof.path.end()) return std::nullopt;
    node = is_right_child(proof.index, level) ? node_hash(*next, node) : node_hash(node, *next);
    ++next;
  }
  if (next != proof.path.end()) return std::nullopt;
  return node;
}

// Only the ancestors of the last leaf differ between the two trees, and its left siblings give
// them.
Proof shrink(const Proof& proof, const Proof& last) {
  const std::vector<Digest> siblings = by_level(proof);
  const std::vector<Digest> beside_edge = by_level(last);
  Proof earlier{proof.index, last.index + 1, proof.leaf};
  Digest edge = last.leaf;
  for (size_t level = 0; level < depth_of(earlier.size); ++level) {
    if (has_sibling(proof.index, earlier.size, level)) {
      const bool on_edge = ((proof.index >> level) ^ 1U) == last.index >> level;
      earlier.path.push_back(on_edge ? edge : siblings.at(level));
    }
    if (is_right_child(last.index, level)) edge = node_hash(beside_edge[level], edge);
  }
  return earlier;
}

Tree::Tree(std::vector<Digest> nodes) {
  levels_.push_back(std::move(nodes));
  while (levels_.back().size() > 1) {
    const std::vector<Digest>& below = levels_.back();
    std::vector<Digest> above((below.size() + 1) / 2, below.back());
    for (size_t i = 0; i < below.size() / 2; ++i) {
      above[i] = node_hash(below[2 * i], below[(2 * i) + 1]);
    }
    levels_.push_back(std::move(above));
  }
}

Digest Tree::root() const { return nodes().empty() ? sha256({}) : levels_.back()[0]; }

Digest Tree::sibling(uint64_t index, size_t level) const {
  const uint64_t at = (index >> level) ^ 1U;
  return level < levels_.size() && at < levels_[level].size() ? levels_[level][at] : Digest{};
}

}  // namespace blindfetch::merkle
